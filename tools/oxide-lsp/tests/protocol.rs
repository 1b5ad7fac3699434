//! Drives the built server over its stdin and stdout, as an editor does.

use lsp_server::{Message, Notification, Request};
use serde_json::{Value as Json, json};
use std::io::BufReader;
use std::process::{Child, ChildStdout, Command, Stdio};

const URI: &str = "file:///a%20folder/in.mlir";

const PROGRAM: &str = r#"#map = affine_map<(d0) -> (d0 + 1)>
module @outer {
  memref.global @table : memref<4xi32>
  func.func @sum(%n: index, %x: i32) -> i32 attributes {note = "é😀"} {
    %one = arith.constant 1 : index
    %last = affine.apply #map(%n)
    %total = scf.for %i = %one to %last step %one iter_args(%acc = %x) -> (i32) {
      %next = arith.addi %acc, %x : i32
      scf.yield %next : i32
    }
    cf.br ^exit(%total : i32)
  ^exit(%result: i32):
    return %result : i32
  }
  func.func @twice(%x: i32, %n: index) -> i1 {
    %once = call @sum(%n, %x) : (index, i32) -> i32
    %pair:2 = arith.addui_extended %once, %x : i32, i1
    return %pair#1 : i1
  }
}
"#;

struct Editor {
    server: Child,
    replies: BufReader<ChildStdout>,
    /// What the server should have, to find places in.
    text: String,
    version: i32,
}

impl Editor {
    /// Also returns the first diagnostics.
    fn open(text: &str) -> (Self, Vec<Json>) {
        let mut command = Command::new(env!("CARGO_BIN_EXE_oxide-lsp"));
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut editor = Self { server, replies, text: text.into(), version: 0 };
        let offer = editor.request("initialize", json!({"capabilities": {}})).unwrap();
        assert_eq!(offer["capabilities"]["hoverProvider"], true);
        editor.notify("initialized", json!({}));
        let file = json!({"uri": URI, "languageId": "mlir", "version": 0, "text": text});
        editor.notify("textDocument/didOpen", json!({"textDocument": file}));
        let diagnostics = editor.diagnostics();
        (editor, diagnostics)
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.server.stdin.as_mut().unwrap()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Json) {
        self.send(Notification::new(method.into(), params));
    }

    fn receive(&mut self) -> Message {
        Message::read(&mut self.replies).unwrap().expect("the server still runs")
    }

    fn request(&mut self, method: &str, params: Json) -> Result<Json, String> {
        self.send(Request::new(1.into(), method.into(), params));
        let Message::Response(response) = self.receive() else { panic!("no response") };
        response.response_result.map_err(|error| error.message)
    }

    fn diagnostics(&mut self) -> Vec<Json> {
        let Message::Notification(note) = self.receive() else { panic!("no diagnostics") };
        assert_eq!(
            (&note.params["uri"], &note.params["version"]),
            (&json!(URI), &json!(self.version))
        );
        note.params["diagnostics"].as_array().unwrap().clone()
    }

    fn position(&self, offset: usize) -> Json {
        let before = &self.text[..offset];
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        json!({"line": before.matches('\n').count(), "character": character})
    }

    /// The place of the `|` in a piece of the text.
    fn at(&self, marked: &str) -> Json {
        self.position(self.text.find(&marked.replace('|', "")).unwrap() + marked.find('|').unwrap())
    }

    fn edit(&mut self, old: &str, new: &str) -> Vec<Json> {
        let start = self.text.find(old).unwrap();
        let range = json!({"start": self.position(start), "end": self.position(start + old.len())});
        self.text.replace_range(start..start + old.len(), new);
        self.version += 1;
        let file = json!({"uri": URI, "version": self.version});
        let changes = json!([{"range": range, "text": new}]);
        self.notify(
            "textDocument/didChange",
            json!({"textDocument": file, "contentChanges": changes}),
        );
        self.diagnostics()
    }

    fn try_ask(&mut self, what: &str, marked: &str, mut params: Json) -> Result<Json, String> {
        params["textDocument"] = json!({"uri": URI});
        params["position"] = self.at(marked);
        self.request(&format!("textDocument/{what}"), params)
    }

    fn ask(&mut self, what: &str, marked: &str) -> Json {
        self.try_ask(what, marked, json!({})).unwrap()
    }

    fn hover(&mut self, marked: &str) -> String {
        self.ask("hover", marked)["contents"]["value"].as_str().unwrap().into()
    }

    fn expect_definition(&mut self, used: &str, defined: &str) {
        assert_eq!(self.ask("definition", used)["range"]["start"], self.at(defined), "{used}");
    }

    fn labels(&mut self, marked: &str) -> Vec<Json> {
        each(&self.ask("completion", marked), "/label")
    }

    fn rename(&mut self, marked: &str, name: &str) -> Result<Json, String> {
        Ok(self.try_ask("rename", marked, json!({"newName": name}))?["changes"][URI].take())
    }

    fn quit(mut self) {
        self.request("shutdown", Json::Null).unwrap();
        self.notify("exit", Json::Null);
        assert!(self.server.wait().unwrap().success());
    }
}

fn each(list: &Json, pointer: &str) -> Vec<Json> {
    list.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().clone()).collect()
}

#[test]
fn diagnostics_follow_edits() {
    let (mut editor, diagnostics) = Editor::open(PROGRAM);
    assert_eq!(diagnostics, [] as [Json; 0]);
    let unknown = editor.edit("😀\"} {", "😀\"} { arith.adi");
    assert!(unknown[0]["message"].as_str().unwrap().contains("did you mean 'arith.addi'"));
    assert_eq!(
        unknown[0]["range"],
        json!({"start": editor.at("|arith.adi"), "end": editor.at("arith.adi|")})
    );
    assert!(editor.edit(" arith.adi", "").is_empty());
    let invalid = editor.edit("return %pair#1 : i1", "return %once : i32 loc(\"other.rs\":1:1)");
    assert_eq!(invalid[0]["range"]["start"], editor.at("|return %once"));
    editor.quit();
}

#[test]
fn hover_gives_types_and_the_reference() {
    let (mut editor, _) = Editor::open(PROGRAM);
    assert!(editor.hover("addi %a|cc").contains("%acc : i32"));
    assert!(editor.hover("for %|i").contains("%i : index"));
    assert!(editor.hover("%pa|ir#1").contains("%pair#1 : i1"));
    assert!(editor.hover("call @s|um").contains("func.func @sum(%n: index, %x: i32) -> i32"));
    assert!(editor.hover("arith.ad|di").contains("- Operands: `lhs`"));
    assert!(editor.hover("ret|urn").contains("`func.return`"));
    editor.quit();
}

#[test]
fn names_lead_to_their_definitions() {
    for text in [PROGRAM, &PROGRAM.replace('\n', "\r\n")] {
        let (mut editor, _) = Editor::open(text);
        editor.expect_definition("%acc, %|x", "index, |%x");
        editor.expect_definition("%once, %|x", "@twice(|%x");
        editor.expect_definition("addi %|acc", "(|%acc");
        editor.expect_definition("return %|result", "(|%result");
        editor.expect_definition("br ^|exit", "|^exit(%result");
        editor.expect_definition("call @|sum", "func |@sum");
        editor.expect_definition("apply #|map", "|#map =");
        let uses = editor.try_ask(
            "references",
            "%o|ne =",
            json!({"context": {"includeDeclaration": false}}),
        );
        assert_eq!(
            each(&uses.unwrap(), "/range/start"),
            [editor.at("= |%one"), editor.at("step |%one")]
        );
        editor.quit();
    }
}

#[test]
fn generic_ops_and_split_files_have_names_too() {
    let function = "\"func.func\"() <{function_type = (i8) -> i8, sym_name = \"f\"}> ({\n^bb0(%a: i8):\n  \
        %b = \"func.call\"(%a) <{callee = @f}> : (i8) -> i8\n  \"func.return\"(%b) : (i8) -> ()\n}) : () -> ()\n";
    let (mut editor, diagnostics) = Editor::open(&format!("{function}// -----\n{function}"));
    assert!(diagnostics.is_empty());
    editor.expect_definition("(%|a)", "(|%a:");
    assert_eq!(each(&editor.rename("= @|f", "g").unwrap(), "/newText"), ["g", "@g"]);
    editor.quit();
}

#[test]
fn a_rename_keeps_to_its_scope_and_refuses_clashes() {
    let (mut editor, _) = Editor::open(PROGRAM);
    let edits = editor.rename("%acc, %|x", "input").unwrap();
    assert_eq!(each(&edits, "/newText"), ["%input"; 3]);
    assert_eq!(
        each(&edits, "/range/start"),
        ["index, |%x", "%acc = |%x", "%acc, |%x"].map(|it| editor.at(it))
    );
    assert_eq!(
        editor.rename("%|pair:2", "%both").unwrap()[1]["range"]["end"],
        editor.at("%pair|#1")
    );
    assert!(editor.rename("%|one", "next").unwrap_err().contains("already in use"));
    assert!(editor.rename("@|sum", "table").unwrap_err().contains("already in use"));
    assert!(editor.rename("%|one", "a b").unwrap_err().contains("not a name"));
    editor.quit();
}

#[test]
fn symbols_nest() {
    let (mut editor, _) = Editor::open(PROGRAM);
    let symbols = editor.ask("documentSymbol", "|module");
    assert_eq!(each(&symbols, "/name"), ["outer"]);
    assert_eq!(each(&symbols[0]["children"], "/name"), ["table", "sum", "twice"]);
    assert_eq!(symbols[0]["children"][1]["range"]["end"], editor.at("%result : i32\n  }|"));
    editor.quit();
}

#[test]
fn a_file_with_errors_still_has_answers() {
    let (mut editor, _) = Editor::open(PROGRAM);
    assert!(
        !editor
            .edit("      scf.yield %next : i32\n    }", "      %new = arith.muli %next, %")
            .is_empty()
    );
    assert_eq!(
        editor.labels("%next, %|"),
        ["%acc", "%i", "%last", "%n", "%next", "%one", "%total", "%x"]
    );
    assert!(editor.labels("arith.mu|li").contains(&json!("arith.mulf")));
    assert!(editor.hover("muli %|next").contains("%next : i32"));
    assert!(editor.hover("addui_extended %|once").contains("%once : i32"));
    editor.expect_definition("%once, %|x", "@twice(|%x");
    editor.expect_definition("call @|sum", "func |@sum");
    assert!(editor.request("textDocument/unheardOf", json!({})).is_err());
    editor.quit();
}

#[test]
fn every_prefix_of_a_file_has_answers() {
    let (mut editor, _) = Editor::open("$$");
    for typed in PROGRAM.chars() {
        editor.edit("$$", &format!("{typed}$$"));
        for what in ["hover", "references", "documentSymbol"] {
            editor.ask(what, "|$$");
        }
    }
    assert!(editor.edit("$$", "").is_empty());
    editor.quit();
}

/// The resident memory of a process and its children, in KiB.
#[cfg(target_os = "linux")]
fn memory(process: &str) -> u64 {
    let read = |path| std::fs::read_to_string(path).unwrap_or_default();
    let status = read(format!("/proc/{process}/status"));
    let own =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.split_whitespace().next());
    let threads =
        std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String =
        threads.map(|it| read(format!("{}/children", it.path().display()))).collect();
    own.map_or(0, |own| own.parse().unwrap()) + children.split_whitespace().map(memory).sum::<u64>()
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_over_ten_thousand_edits() {
    // Each edit makes a new name, type and attribute, which together take over 1 KiB.
    let line = |edit: usize| format!("func.func private @f{edit:0400}(memref<{edit}xi8>)");
    let (mut editor, _) = Editor::open(&line(0));
    let mut peaks = [0; 2];
    for edit in 0..10_000 {
        assert!(editor.edit(&line(edit), &line(edit + 1)).is_empty());
        if edit % 100 == 0 {
            peaks[edit / 5000] = peaks[edit / 5000].max(memory(&editor.server.id().to_string()));
        }
    }
    assert!(peaks[1] < peaks[0] + 2048, "the two halves peak at {peaks:?} KiB");
    editor.quit();
}
