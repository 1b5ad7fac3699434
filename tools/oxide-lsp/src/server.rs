//! The protocol: the open files, and which request goes where.

use crate::checker::Checker;
use crate::completion::SIGILS;
use crate::document::Document;
use lsp_server::{Connection, ErrorCode, Message, Notification, Request, Response};
use lsp_types::notification::{self, Notification as _};
use lsp_types::request::{self, Request as _};
use lsp_types::{
    DidChangeTextDocumentParams, DidCloseTextDocumentParams, DidOpenTextDocumentParams, Position,
    PublishDiagnosticsParams, ReferenceContext, TextDocumentIdentifier, TextDocumentSyncKind,
};
use oxide_cli::{Error, Result, write_stderr};
use oxide_ir::Registry;
use serde::Deserialize;
use serde_json::{Value as Json, from_value, json};

pub(crate) fn run(registry: &Registry, checker: Checker) -> Result {
    let (connection, threads) = Connection::stdio();
    // A client that offers more than this server knows of is no fault, so its offer is not read.
    let (id, _) = connection.initialize_start()?;
    let about = json!({"name": "oxide-lsp", "version": env!("CARGO_PKG_VERSION")});
    connection
        .initialize_finish(id, json!({"capabilities": capabilities(), "serverInfo": about}))?;
    let was_shut_down = Server { connection, registry, checker, documents: Vec::new() }.serve()?;
    threads.join()?;
    if was_shut_down { Ok(()) } else { Err(Error::input("the editor left without a shutdown")) }
}

fn capabilities() -> Json {
    json!({
        "textDocumentSync": {"openClose": true, "change": TextDocumentSyncKind::INCREMENTAL},
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "renameProvider": {"prepareProvider": true},
        "completionProvider": {"triggerCharacters": ([&SIGILS[..], &['.']].concat())},
        "documentSymbolProvider": true,
    })
}

struct Server<'a> {
    connection: Connection,
    registry: &'a Registry,
    checker: Checker,
    documents: Vec<Document<'a>>,
}

/// The parameters of any request that is answered.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Question {
    text_document: TextDocumentIdentifier,
    #[serde(default)]
    position: Position,
    context: Option<Json>,
    #[serde(default)]
    new_name: String,
}

type Answer = std::result::Result<Json, (ErrorCode, String)>;

impl Server<'_> {
    /// Returns whether the editor asked for a shutdown.
    fn serve(mut self) -> Result<bool> {
        loop {
            // Edits that have piled up are checked as one.
            let message = match self.connection.receiver.try_recv() {
                Ok(message) => Some(message),
                Err(_) => self.check_stale().map(|()| self.connection.receiver.recv().ok())?,
            };
            match message {
                None => return Ok(false),
                Some(Message::Request(request)) => {
                    self.check_stale()?;
                    if self.connection.handle_shutdown(&request)? {
                        return Ok(true);
                    }
                    let id = request.id.clone();
                    self.send(match self.answer(request) {
                        Ok(result) => Response::new_ok(id, result),
                        Err((code, message)) => Response::new_err(id, code as i32, message),
                    })?;
                }
                Some(Message::Notification(Notification { method, params })) => {
                    if let Err(error) = self.take_note(&method, params) {
                        write_stderr(format!("ignoring {method}: {error}\n"));
                    }
                }
                Some(Message::Response(_)) => {}
            }
        }
    }

    fn send(&self, message: impl Into<Message>) -> Result {
        Ok(self.connection.sender.send(message.into())?)
    }

    fn publish(&self, diagnostics: PublishDiagnosticsParams) -> Result {
        self.send(Notification::new(notification::PublishDiagnostics::METHOD.into(), diagnostics))
    }

    fn check_stale(&mut self) -> Result {
        while let Some(document) = self.documents.iter_mut().find(|document| document.is_stale) {
            let diagnostics = document.check(&mut self.checker);
            let (uri, version) = (document.uri.clone(), Some(document.version));
            self.publish(PublishDiagnosticsParams::new(uri, diagnostics, version))?;
        }
        Ok(())
    }

    fn take_note(&mut self, method: &str, params: Json) -> Result {
        match method {
            notification::DidOpenTextDocument::METHOD => {
                let file = from_value::<DidOpenTextDocumentParams>(params)?.text_document;
                self.documents.retain(|open| open.uri != file.uri);
                self.documents.push(Document::new(
                    file.uri,
                    file.version,
                    file.text,
                    self.registry,
                ));
            }
            notification::DidChangeTextDocument::METHOD => {
                let edit: DidChangeTextDocumentParams = from_value(params)?;
                let open =
                    self.documents.iter_mut().find(|open| open.uri == edit.text_document.uri);
                let document = open.ok_or_else(|| Error::input("the file is not open"))?;
                edit.content_changes.into_iter().for_each(|change| document.text.apply(change));
                (document.version, document.is_stale) = (edit.text_document.version, true);
            }
            notification::DidCloseTextDocument::METHOD => {
                let uri = from_value::<DidCloseTextDocumentParams>(params)?.text_document.uri;
                self.documents.retain(|open| open.uri != uri);
                self.publish(PublishDiagnosticsParams::new(uri, Vec::new(), None))?;
            }
            _ => {}
        }
        Ok(())
    }

    fn answer(&self, Request { method, params, .. }: Request) -> Answer {
        let respond: fn(&Document, usize, Question) -> Answer = match method.as_str() {
            request::HoverRequest::METHOD => |file, at, _| Ok(json!(file.hover(at))),
            request::GotoDefinition::METHOD => |file, at, _| Ok(json!(file.definition(at))),
            request::References::METHOD => |file, at, question| {
                let context =
                    question.context.and_then(|it| from_value::<ReferenceContext>(it).ok());
                Ok(json!(file.references(at, context.is_none_or(|it| it.include_declaration))))
            },
            request::PrepareRenameRequest::METHOD => {
                |file, at, _| Ok(json!(file.renamed_range(at)))
            }
            request::Rename::METHOD => {
                |file, at, question| match file.rename(at, &question.new_name) {
                    Ok(edits) => Ok(json!({"changes": {(file.uri.as_str()): edits}})),
                    Err(why) => Err((ErrorCode::RequestFailed, why)),
                }
            }
            request::Completion::METHOD => |file, at, _| Ok(json!(file.completions(at))),
            request::DocumentSymbolRequest::METHOD => |file, _, _| Ok(json!(file.symbols())),
            _ => return Err((ErrorCode::MethodNotFound, format!("{method} is not supported"))),
        };
        let question: Question =
            from_value(params).map_err(|error| (ErrorCode::InvalidParams, error.to_string()))?;
        match self.documents.iter().find(|open| open.uri == question.text_document.uri) {
            Some(file) => respond(file, file.text.offset(question.position), question),
            None => Ok(Json::Null),
        }
    }
}
