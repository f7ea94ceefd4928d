# The interpreter of calc. See docs/language.md.

function fail(message) { print "error: " message; exit 1 }

function operand(word) { return word ~ /^-?[0-9]+$/ ? word + 0 : lookup(word) }

function expression(first,    left, operator, right) {
    left = operand($first)
    if (NF == first) return left
    operator = $(first + 1)
    right = operand($(first + 2))
    if (operator == "+") return left + right
    if (operator == "-") return left - right
    if (operator == "*") return left * right
    if (operator == "/") return right ? int(left / right) : fail("division by zero")
    fail("unknown operator " operator)
}

$1 == "let"   { define($2, expression(4)) }
$1 == "print" { print expression(2) }
$1 == "begin" { open_block() }
$1 == "end"   { close_block() }

END { if (stats) print compared > stats }

