//! Compile errors. In the files under `ui`, `//~ words` marks a line with one mistake.

use std::fs;

#[test]
fn compiler_output_is_pinned() {
    trybuild::TestCases::new().compile_fail("tests/typed/ui/*.rs");
}

#[test]
fn each_mistake_gives_one_error_on_its_line() {
    let mut mistakes = 0;
    let folders = ["tests/typed/ui", "tests/typed/ui/foreign"];
    for entry in folders.into_iter().flat_map(|folder| fs::read_dir(folder).unwrap()) {
        let path = entry.unwrap().path();
        if path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let source = fs::read_to_string(&path).unwrap();
        let marked = source
            .lines()
            .zip(1..)
            .filter_map(|(text, line)| text.split_once("//~ ").map(|(_, words)| (line, words)));
        let output = fs::read_to_string(path.with_extension("stderr")).unwrap();
        let output = output.replace("rayforce::", "").replace("std::option::", "");
        let lines: Vec<_> = output.lines().collect();
        let starts = lines
            .windows(2)
            .filter(|pair| pair[0].starts_with("error") || pair[0].starts_with("warning"));
        let line_of = |place: &str| place.rsplit(':').nth(1).unwrap().parse::<usize>().unwrap();
        let mut errors: Vec<_> = starts.map(|pair| (line_of(pair[1]), pair[0])).collect();
        errors.sort();

        assert_eq!(errors.len(), marked.clone().count(), "{}: {errors:#?}", path.display());
        for ((line, words), (error_line, message)) in marked.zip(errors) {
            assert!(line == error_line && message.contains(words), "{line}: {message}");
            mistakes += 1;
        }
    }
    assert!(mistakes >= 60, "{mistakes}");
}
