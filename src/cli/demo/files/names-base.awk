# Names live in one table.

function define(name, value) { table[name] = value }
function open_block() {}
function close_block() {}

function lookup(name) {
    compared++
    if (name in table) return table[name]
    fail("unknown name " name)
}
