//! Finding a build's first error in its log, and its file in the repository.

use std::path::Path;

use proofgate::internals::{exec::source_of, judge::first_build_error};

const BEFORE: &str = "[1/9] Building CXX object error.o\nerror.c:1:2: warning: error: unused\n";
const AFTER: &str =
    "\n[3/9] Building CXX object z.o\nz.c:9:9: error: a later one\nninja: build stopped.\n";

/// Each error's place, and its lines.
const ERRORS: &[(&str, &str)] = &[
    // gcc and clang
    (
        "a.c:2",
        "a.c: In function 'main':\na.c:2:9: error: 'x' undeclared\n    2 |  return x;\n      |         ^",
    ),
    (
        "../src/a b.h:3",
        "In file included from ../src/a.cpp:1:\n../src/a b.h:3:10: fatal error: 'b.h' file not found",
    ),
    (
        "/usr/include/c++/12/tuple:7",
        "/usr/include/c++/12/tuple:7:1: error: static assertion failed",
    ),
    (r"C:\w\a.cpp:4", r"C:\w\a.cpp:4:1: error: expected ';'"),
    ("", "gcc: error: unrecognized command-line option '-fnope'"),
    // MSVC and clang-cl
    (r"C:\w (x86)\a.cpp:12", r"C:\w (x86)\a.cpp(12): error C2065: 'x': undeclared identifier"),
    (
        r"C:\w\a.cpp:1",
        r"  3>C:\w\a.cpp(1,10): fatal error C1083: Cannot open include file [C:\w\a.vcxproj]",
    ),
    (r"..\a.cpp:5", r"..\a.cpp(5,3): error: use of undeclared identifier 'x'"),
    // nvcc
    ("/w/k.cu:8", "/w/k.cu(8): error: identifier \"x\" is undefined\n    x;\n    ^"),
    ("k.cuh:2", "k.cuh(2): error #20011-D: calling a __host__ function is not allowed"),
    ("", "nvcc fatal   : Unsupported gpu architecture 'compute_30'"),
    ("", "ptxas error   : Entry function 'k' uses too much shared data"),
    ("", "nvlink error   : Undefined reference to 'f' in 'k.o'"),
    // rustc
    ("m.rs:2", "error[E0425]: cannot find value `x` in this scope\n --> m.rs:2:2\n  |\n2 |  x;"),
    ("src/lib.rs:7", "error: expected one of `;`, found `}`\n  --> src/lib.rs:7:1"),
    ("src/a.rs:1", "src/a.rs:1:5: error[E0432]: unresolved import `b`"),
    ("", "error: linking with `cc` failed: exit status: 1"),
    // Go
    ("p/p.go:2", "p/p.go:2:23: undefined: x"),
    // Linkers
    (
        "/w/b.c:2",
        "/usr/bin/ld: /tmp/c.o: in function `main':\n/w/b.c:2: undefined reference to `f'",
    ),
    ("", "/usr/bin/ld: /tmp/c.o: in function `main':\nb.c:(.text+0xa): undefined reference to `f'"),
    (
        "",
        "/usr/bin/ld: cannot find -lnope: No such file or directory\ncollect2: error: ld returned 1 exit status",
    ),
    ("/w/b.c:2", "ld.lld: error: undefined symbol: f\n>>> referenced by b.c:2 (/w/b.c:2)"),
    ("", "Undefined symbols for architecture arm64:\n  \"_f\", referenced from:"),
    ("", "a.obj : error LNK2019: unresolved external symbol f"),
    ("", "LINK : fatal error LNK1104: cannot open file 'a.lib'"),
    // CMake
    (
        "lib/CMakeLists.txt:3",
        "CMake Error at lib/CMakeLists.txt:3 (add_executable):\n  Cannot find source file:\n\n    nope.c",
    ),
    ("", "CMake Error: The source directory \"/w\" does not exist."),
];

#[test]
fn the_first_error_of_each_tool_is_found_whole_with_its_place() {
    for &(place, text) in ERRORS {
        let plain = format!("{BEFORE}{text}{AFTER}");
        let on_a_terminal: String =
            plain.lines().map(|it| format!("1%\r\x1b[1m{it}\x1b[0m\r\n")).collect();
        for log in [plain, on_a_terminal] {
            let error = first_build_error(log.as_bytes()).unwrap();
            assert_eq!(error.text, text);
            let found = error.place.map(|it| format!("{}:{}", it.path, it.line));
            assert_eq!(found.unwrap_or_default(), place, "{text}");
        }
    }
}

#[test]
fn what_tests_and_other_tools_print_is_no_build_error() {
    for log in [
        "-- Testing: 2 tests, 2 workers --\na.c:1:1: error: expected by the test",
        "[==========] Running 1 test from 1 test suite.\na.cpp(3): error: Expected equality",
        "running 1 test\nerror[E0308]: mismatched types\n --> tests/ui/a.rs:1:1",
        "--- FAIL: TestA (0.00s)\n    a_test.go:12: got 1",
        "a.py:3:1: error: Incompatible types",
        "error: pathspec 'a' did not match\nwarning: unused import\n --> src/a.rs:1:1",
        "   12 | puts(\"a.c:1:1: error: no\");",
    ] {
        assert_eq!(first_build_error(log.as_bytes()), None, "{log}");
    }
    let after_tests = "-- Testing: 1 tests --\na.c:1:1: error: a\nFAILED: b.o\nb.c:1:1: error: b";
    assert_eq!(first_build_error(after_tests.as_bytes()).unwrap().text, "b.c:1:1: error: b");
}

#[test]
fn a_path_in_a_log_stands_for_one_file_of_the_repository_or_for_none() {
    let paths =
        ["CMakeLists.txt", "a/CMakeLists.txt", "a/src/x.c", "b/src/x.c", "b/y.c"].map(Into::into);
    for (root, printed, expected) in [
        ("/w/repo", "/w/repo/build/../a/src/x.c", Some("a/src/x.c")),
        (r"C:\w\repo", r"c:\w\repo\b\y.c", Some("b/y.c")),
        ("/w/repo", "CMakeLists.txt", Some("CMakeLists.txt")),
        ("/w/repo", "../../b/src/x.c", Some("b/src/x.c")),
        ("/w/repo", "./y.c", Some("b/y.c")),
        ("/w/repo", "src/x.c", None),
        ("/w/repo", "/w/repo/build/y.c", None),
        ("/w/repo", "/usr/b/y.c", None),
    ] {
        assert_eq!(source_of(printed, Path::new(root), &paths).as_deref(), expected, "{printed}");
    }
}
