# Runs each tests/*.calc, compares what it prints with its "# expect:" lines, and writes JUnit XML.
status=0
{
    echo '<testsuite>'
    for test in tests/*.calc; do
        expected=$(sed -n 's/^# expect: //p' "$test")
        printed=$(awk -f src/calc.awk "$test")
        echo "<testcase name=\"$test\">"
        if [ "$printed" != "$expected" ]; then
            printf '<failure>expected: %s\nprinted:  %s</failure>\n' "$expected" "$printed"
            status=1
        fi
        echo '</testcase>'
    done
    echo '</testsuite>'
} > "$1"
exit $status
