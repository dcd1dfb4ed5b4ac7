//! Tokens become a tree of commands.

use std::cell::RefCell;
use std::rc::Rc;

use tree_sitter::{Node, Parser};

use super::tokens::{Result, Token};
use super::{Command, Connector, Error};

thread_local! {
    static PARSER: RefCell<Parser> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).expect("Cargo.lock pins a matching grammar");
        parser
    });
}

/// A command, or the operator between two.
enum Item {
    Command(Command),
    Operator(&'static str),
}

pub(super) fn statement(tokens: Vec<Token>) -> Result<Command> {
    let is_flat = |token: &Token| matches!(token, Token::Simple(_) | Token::Mark("&&" | "||" | "|" | "&" | ";"));
    if tokens.iter().all(is_flat) {
        // Most lines have no compound command, and so need no parser.
        return join(tokens.into_iter().map(item).collect::<Result<_>>()?);
    }
    let mut text = String::new();
    let mut starts = Vec::new();
    for token in &tokens {
        starts.push(text.len());
        text.push_str(match token {
            Token::Simple(_) => "w",
            Token::Mark(word) | Token::Close(word, _) => word,
            Token::For(..) => "for w in w ;",
            Token::Case(_) => "case w in",
            Token::Patterns(_) => "w)",
            Token::Function(_) => "function w ()",
        });
        text.push(' ');
    }
    let tree = PARSER.with_borrow_mut(|parser| parser.parse(&text, None));
    let tree = tree.filter(|tree| !tree.root_node().has_error()).ok_or(Error::Syntax)?;
    Outline { tokens: tokens.into_iter().map(Some).collect(), starts }.list(&children(tree.root_node()))
}

fn item(token: Token) -> Result<Item> {
    match token {
        Token::Simple(simple) => Ok(Item::Command(Command::Simple(simple))),
        Token::Mark(operator) => Ok(Item::Operator(operator)),
        _ => Err(Error::Syntax),
    }
}

/// Groups commands by their operators: `|` binds tightest, then `&&` and `||`, then `;` and `&`.
fn join(mut items: Vec<Item>) -> Result<Command> {
    if matches!(items.last(), Some(Item::Command(_))) {
        items.push(Item::Operator(";"));
    }
    let (mut sequence, mut chain, mut pipeline) = (Vec::new(), Vec::new(), Vec::new());
    let mut connector = Connector::And;
    let mut items = items.into_iter();
    while let Some(first) = items.next() {
        let (Item::Command(command), Some(Item::Operator(operator))) = (first, items.next()) else {
            return Err(Error::Syntax);
        };
        pipeline.push(command);
        if operator == "|" {
            continue;
        }
        chain.push((connector, group(std::mem::take(&mut pipeline), Command::Pipeline)));
        connector = if operator == "||" { Connector::Or } else { Connector::And };
        if matches!(operator, ";" | "&") {
            let whole = if chain.len() == 1 { chain.remove(0).1 } else { Command::Chain(std::mem::take(&mut chain)) };
            sequence.push(if operator == "&" { Command::Background(whole.into()) } else { whole });
        }
    }
    if pipeline.is_empty() && chain.is_empty() { Ok(group(sequence, Command::Sequence)) } else { Err(Error::Syntax) }
}

fn group(mut commands: Vec<Command>, many: fn(Vec<Command>) -> Command) -> Command {
    if commands.len() == 1 { commands.remove(0) } else { many(commands) }
}

fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

/// The tokens behind the text that tree-sitter saw, each with its offset in that text.
struct Outline {
    tokens: Vec<Option<Token>>,
    starts: Vec<usize>,
}

impl Outline {
    fn take(&mut self, offset: usize) -> Result<Token> {
        let index = self.starts.partition_point(|start| *start <= offset).saturating_sub(1);
        self.tokens.get_mut(index).and_then(Option::take).ok_or(Error::Syntax)
    }

    /// The commands among `nodes`. Reserved words are passed over.
    fn list(&mut self, nodes: &[Node]) -> Result<Command> {
        let mut items = Vec::new();
        // A long `&&` list is a deep tree, so it is not walked by recursion.
        let mut stack: Vec<_> = nodes.iter().rev().copied().collect();
        while let Some(node) = stack.pop() {
            match node.kind() {
                "list" | "pipeline" | "do_group" | "else_clause" => stack.extend(children(node).into_iter().rev()),
                "command" | "&&" | "||" | "|" | "&" | ";" => items.push(item(self.take(node.start_byte())?)?),
                _ if node.is_named() => items.push(Item::Command(self.compound(node)?)),
                _ => {}
            }
        }
        join(items)
    }

    fn compound(&mut self, node: Node) -> Result<Command> {
        let parts = children(node);
        let last = &parts[parts.len().saturating_sub(1)..];
        let command = match (node.kind(), self.take(node.start_byte())?) {
            ("function_definition", Token::Function(name)) => {
                return Ok(Command::Function { name, body: Rc::new(self.list(last)?) });
            }
            ("subshell", _) => Command::Subshell(self.list(&parts)?.into()),
            ("compound_statement", _) => Command::Sequence(vec![self.list(&parts)?]),
            ("while_statement", _) => Command::Loop(self.list(&parts)?.into()),
            ("if_statement", _) => self.conditional(&parts)?,
            ("for_statement", Token::For(name, words)) => Command::For { name, words, body: self.list(last)?.into() },
            ("case_statement", Token::Case(subject)) => {
                let arms = parts.iter().filter(|part| part.kind() == "case_item").map(|arm| self.arm(*arm));
                Command::Case { subject, arms: arms.collect::<Result<_>>()? }
            }
            _ => return Err(Error::Syntax),
        };
        match self.take(node.end_byte().saturating_sub(1))? {
            Token::Close(_, redirects) if redirects.is_empty() => Ok(command),
            Token::Close(_, redirects) => Ok(Command::Redirected(command.into(), redirects)),
            _ => Err(Error::Syntax),
        }
    }

    /// `parts` are a condition, `then`, a body, and any `elif` and `else` clauses.
    fn conditional(&mut self, parts: &[Node]) -> Result<Command> {
        let then = parts.iter().position(|part| part.kind() == "then").ok_or(Error::Syntax)?;
        let clauses = parts.iter().position(|part| part.kind().ends_with("_clause")).unwrap_or(parts.len());
        let otherwise = match &parts[clauses..] {
            [elif, rest @ ..] if elif.kind() == "elif_clause" => {
                self.conditional(&[&children(*elif), rest].concat())?
            }
            rest => self.list(rest)?,
        };
        let (condition, then) = (self.list(&parts[..then])?, self.list(&parts[then..clauses])?);
        Ok(Command::If { condition: condition.into(), then: then.into(), otherwise: otherwise.into() })
    }

    fn arm(&mut self, arm: Node) -> Result<(Vec<super::Word>, Command)> {
        let Token::Patterns(patterns) = self.take(arm.start_byte())? else { return Err(Error::Syntax) };
        Ok((patterns, self.list(children(arm).get(1..).unwrap_or_default())?))
    }
}
