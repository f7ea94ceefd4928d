# Names live on a stack, so that a block can shadow them.

function define(name, value) { names[++top] = name; values[top] = value }
function open_block() { starts[++depth] = top }
function close_block() { top = starts[depth--] }

function lookup(name,    i) {
    for (i = top; i > 0; i--) {
        compared++
        if (names[i] == name) return values[i]
    }
    return 0
}
