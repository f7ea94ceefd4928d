# A program with 40 names, which are read 200,000 times.
BEGIN {
    for (i = 0; i < 40; i++) print "let v" i " = " i
    for (i = 0; i < 100000; i++) print "print v" (i % 40) " + v" (i * 7 % 40)
}
