# Measures one run of the interpreter. CPU time, from the shell's `times`, suffers less from a busy
# machine than the clock does.
set -e
export LC_ALL=C
awk -v stats=compared.txt -f src/calc.awk "$1" > output.txt
times > times.txt
ms=$(awk -F '[ms ]+' 'NR == 2 { print ($1 * 60 + $2 + $3 * 60 + $4) * 1000 }' times.txt)
cat > "$2" <<JSON
[
  { "name": "interpret/cpu-time", "unit": "ms", "value": $ms },
  { "name": "interpret/name-lookups", "unit": "comparisons", "value": $(cat compared.txt) },
  { "name": "interpret/output-size", "unit": "bytes", "value": $(wc -c < output.txt) }
]
JSON
