# Times the phases of three workloads, in CPU time.
set -e
export LC_ALL=C

# Sets `spent` to the milliseconds that this shell's children have used since the last call.
lap() {
    times > times.txt
    now=$(awk -F '[ms ]+' 'NR == 2 { printf "%d", ($1 * 60 + $2 + $3 * 60 + $4) * 1000 }' times.txt)
    spent=$((now - ${before:-0}))
    before=$now
}

row() { printf '%s{ "name": "%s", "unit": "%s", "value": %s }\n' "$comma" "$1" "$2" "$3"; comma=,; }

workload() {
    awk "BEGIN { for (i = 0; i < $2; i++) print \"let v\" i \" = \" i
                 for (i = 0; i < 60000; i++) $3 }" > program.calc
    lap; generate=$spent
    awk -v stats=compared.txt -f src/calc.awk program.calc > output.txt
    lap
    row "$1|total" ms $((generate + spent))
    row "$1|interpret" ms $spent
    row "$1|lookups" steps "$(cat compared.txt)"
}

{
    echo '['
    workload arithmetic 1 'print "print v0 * " i'
    workload few-names 6 'print "print v" (i % 6) " + v" (i * 5 % 6)'
    workload many-names 24 'print "print v" (i % 24) " + v" (i * 7 % 24)'
    echo ']'
} > "$2"
