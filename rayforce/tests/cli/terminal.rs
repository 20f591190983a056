//! The prompt, in a pseudo-terminal.

use std::process::Command;

use rexpect::process::WaitStatus;
use rexpect::reader::Options;
use rexpect::session::{PtySession, spawn_with_options};

use crate::{BINARY, file, rows};

const WIDTH: usize = 60;
/// Only ends a test that hangs.
const PATIENCE_MS: u64 = 120_000;
const UP: &str = "\x1b[A";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";
/// The editor switches bracketed paste on as it starts to read, and off once it has a whole input.
const READING: &str = "\x1b[?2004h";
const READ: &str = "\x1b[?2004l";

struct Terminal(PtySession);

impl Terminal {
    fn open(history: &str) -> Terminal {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("stty cols {WIDTH} rows 24 && exec \"$0\""), BINARY]);
        command.env("RAYFORCE_HISTORY", history).env("TERM", "xterm").env("NO_COLOR", "1");
        let options = Options::new().timeout_ms(Some(PATIENCE_MS));
        let mut terminal = Terminal(spawn_with_options(command, options).unwrap());
        terminal.until_prompt();
        terminal
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// What was shown before `text`. rexpect takes each byte for a character.
    fn until(&mut self, text: &str) -> String {
        let before = self.0.exp_string(&text.bytes().map(char::from).collect::<String>()).unwrap();
        let bytes = before.chars().map(|byte| byte as u8).filter(|&byte| byte != b'\r');
        String::from_utf8(bytes.collect()).unwrap()
    }

    fn until_prompt(&mut self) -> String {
        let shown = self.until(READING);
        self.until("‣ ");
        shown
    }

    /// Presses the keys and Enter, and gives what is printed in answer.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.until(READ);
        self.until("\n");
        self.until_prompt().trim_end().to_owned()
    }

    fn leave(mut self, keys: &str) {
        self.press(keys);
        self.0.exp_eof().unwrap();
        assert!(matches!(self.0.process().wait().unwrap(), WaitStatus::Exited(_, 0)));
    }
}

#[test]
fn input_goes_on_until_its_brackets_close() {
    let mut terminal = Terminal::open(&file("lines.history", ""));
    assert_eq!(terminal.enter("(sum [1\r2 ; )\r3])"), "6");
    terminal.press("(+ 1\r(abandoned");
    terminal.until("abandoned");
    terminal.press(CTRL_C);
    terminal.until_prompt();
    assert_eq!(terminal.enter("1 2"), "1\n2");
    let error = terminal.enter("(summ [1]) (println \"skipped\")");
    assert!(error.contains("`sum`") && error.ends_with('^'), "{error}");
    terminal.leave(CTRL_D);
}

#[test]
fn tab_completes_builtins_variables_and_columns() {
    let mut terminal = Terminal::open(&file("tab.history", ""));
    terminal.enter("(set orders (table [shipped_units] (list [1 2 4])))");
    assert_eq!(terminal.enter("(revers\t [1 2])"), "[2 1]");
    assert_eq!(rows(&terminal.enter("(select {from:orde\t n: (sum shi\t)})"))[2], "7");
    assert_eq!(terminal.enter("orders.s\t"), "[1 2 4]");
    terminal.leave(":quit\r");
}

#[test]
fn history_outlives_a_run() {
    let history = file("kept.history", "");
    let mut first = Terminal::open(&history);
    assert_eq!(first.enter("(* 6\r7)"), "42");
    first.leave(CTRL_D);
    let mut second = Terminal::open(&history);
    assert_eq!(second.enter(UP), "42");
    second.leave(CTRL_D);
}

#[test]
fn it_helps_explains_and_times() {
    let mut terminal = Terminal::open(&file("help.history", ""));
    assert!(terminal.enter(":help").contains(":time"));
    assert!(terminal.enter("(help sum)").contains("(sum "));
    let plan =
        terminal.enter("(explain (select {from: (table [v] (list [1])) where: (> v (+ 1 1))}))");
    assert!(plan.contains("Optimized:") && plan.contains("filter (> v 2)"), "{plan}");
    assert_eq!(terminal.enter(":time"), "timing is on");
    let timed = terminal.enter("(+ 1 2)");
    assert!(timed.contains("3\n") && timed.ends_with(" ms"), "{timed}");
    assert_eq!(terminal.enter(":time"), "timing is off");
    assert_eq!(terminal.enter("(+ 1 2)"), "3");
    let mistyped = terminal.enter(":tmie");
    assert!(mistyped.contains(":time"), "{mistyped}");
    terminal.leave(CTRL_D);
}

#[test]
fn a_large_table_fits_the_terminal() {
    let mut terminal = Terminal::open(&file("wide.history", ""));
    let names: String = (0..20).map(|column| format!(" column{column}")).collect();
    let shown = terminal.enter(&format!("(table [{names}] (list{}))", " (til 1000)".repeat(20)));
    assert!(shown.contains("1000 rows") && shown.contains("20 columns"), "{shown}");
    assert!(shown.contains("column1") && shown.lines().count() < 40, "{shown}");
    assert!(shown.lines().all(|line| line.chars().count() <= WIDTH), "{shown}");
    terminal.leave(CTRL_D);
}

#[test]
fn long_work_shows_a_bar_and_ctrl_c_cancels_it() {
    let mut terminal = Terminal::open(&file("cancel.history", ""));
    terminal.enter("(set t (table [v] (list (til 1000000))))");
    let endless_join =
        "(select {from: (cross-join (alias 'a t) (alias 'b t)) n: (sum (* a.v (- b.v 0.5)))})";
    for work in ["(while true 1)", endless_join] {
        terminal.press(&format!("{work}\r"));
        terminal.until("Ctrl-C cancels");
        terminal.press(CTRL_C);
        let shown = terminal.until_prompt();
        assert!(shown.contains("error: cancel"), "{shown}");
        assert_eq!(rows(&terminal.enter("(select {from: t top: (max v)})"))[2], "999999");
    }
    terminal.leave(CTRL_D);
}

#[test]
fn printed_lines_keep_clear_of_the_bar() {
    let mut terminal = Terminal::open(&file("printing.history", ""));
    terminal.press("(while true (do (sum (til 1000000)) (println 'tick)))\r");
    terminal.until("Ctrl-C cancels");
    let between = terminal.until("tick\r\n");
    let erase_line = "\x1b[2K";
    assert!(between.ends_with(erase_line), "{between:?}");
    terminal.press(CTRL_C);
    terminal.until_prompt();
    terminal.leave(CTRL_D);
}
