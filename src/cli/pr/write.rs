//! `pr create` and `pr comment`, which an agent must take through the gate.

use std::path::PathBuf;

use miette::{Context as _, IntoDiagnostic, Result, ensure, miette};
use serde::Serialize;
use serde_json::json;

use super::{Site, Which};
use crate::cli::{Exit, Planned, ui};
use crate::forge::{DiffLine, DiffSide, Link, NewPullRequest, Outgoing, PullState};
use crate::gate::OwnCommand;
use crate::lane::Lanes;
use crate::provenance::transfer;
use crate::repo::{BranchName, ObjectId, RefName};
use crate::store;
use crate::sys::explained;

/// GitHub refuses a longer body. GitLab's limit is higher.
const LONGEST_BODY: usize = 65_536;

#[derive(clap::Args)]
pub struct Create {
    /// The title [default: the contract's, or else the first commit's subject]
    #[arg(long, short, allow_hyphen_values = true)]
    title: Option<String>,
    #[command(flatten)]
    body: Body,
    /// The branch to merge into [default: the lane's target, or else the default branch]
    #[arg(long, value_name = "BRANCH")]
    base: Option<BranchName>,
    /// Open it as a draft
    #[arg(long)]
    draft: bool,
}

#[derive(clap::Args)]
pub struct Comment {
    #[command(flatten)]
    which: Which,
    #[command(flatten)]
    body: Body,
    /// The file to comment on, from the top of the repository
    #[arg(long, requires = "line")]
    path: Option<String>,
    /// The line in that file
    #[arg(long, requires = "path", value_parser = clap::value_parser!(u32).range(1..))]
    line: Option<u32>,
    /// Whose line that is: new, or old for a line that was removed
    #[arg(long, requires = "line", default_value = "new")]
    side: DiffSide,
}

#[derive(clap::Args)]
#[group(multiple = false)]
struct Body {
    /// The text, in Markdown
    #[arg(long, short, allow_hyphen_values = true, value_name = "TEXT")]
    body: Option<String>,
    /// A file that holds the text, or - for stdin
    #[arg(long, value_name = "FILE")]
    body_file: Option<PathBuf>,
}

#[derive(Serialize)]
struct Opened {
    #[serde(flatten)]
    link: Link,
    /// False if the branch had an open pull request already.
    created: bool,
}

impl Create {
    pub fn plan(self, site: Site<'_>, format: ui::Format) -> Result<Planned<'_>> {
        let Site { repo, remote, project, .. } = &site;
        let head = site.branch()?.to_owned();
        let evidence = site
            .lane
            .as_ref()
            .map(|lane| Ok::<_, miette::Report>(Lanes::of(site.context)?.evidence(lane)?))
            .transpose()?;
        let target = evidence.as_ref().and_then(|evidence| evidence.target.clone());
        let base = self.base.or(target).or(repo.default_branch()?);
        let base = base.ok_or_else(|| miette!(help = "name one with --base", "there is no default branch"))?;
        ensure!(
            head != base,
            help = "work on another branch, or name one with --base",
            "{head} cannot be merged into itself"
        );
        let tip = repo.commit_of(head.full().bytes())?;
        let known_base = [RefName::tracking(remote.as_bytes(), base.bytes()), base.full()];
        let known_base = known_base.iter().find_map(|name| repo.commit_of(name.bytes()).ok());
        let subjects = repo.subjects(tip, known_base)?;
        let first = subjects
            .first()
            .ok_or_else(|| miette!(help = "commit the work first", "{head} has no commit that {base} lacks"))?;

        let title = self.title.or_else(|| evidence.as_ref()?.contract.title()).unwrap_or_else(|| first.clone());
        let title = Outgoing::new(&title.split_whitespace().collect::<Vec<_>>().join(" "));
        ensure!(!title.as_str().is_empty(), help = "give one with --title", "the title is empty");
        let listed = || subjects.iter().map(|subject| format!("- {subject}\n")).take(100).collect();
        let own_words = self.body.read(&site)?.unwrap_or_else(listed);

        // Pushing the id, and not the name, sends what was approved even if the branch has moved since.
        let refspec = format!("{tip}:{}", head.full());
        let draft = if self.draft { "draft " } else { "" };
        let what = format!("open a {draft}pull request on {project}, {head} into {base}: {}", title.as_str());
        let effects = OwnCommand::WritesForge {
            project: project.clone(),
            what,
            body: own_words.clone(),
            push: Some([remote.clone(), refspec.clone()]),
        };
        let body = with_evidence(own_words, evidence.map(|evidence| evidence.markdown()));
        let proposal = NewPullRequest { title, body, head: head.into(), base: base.into(), draft: self.draft };
        Ok(Planned::new(effects, move || Self::open(&site, &proposal, tip, &refspec, format)))
    }

    fn open(
        site: &Site<'_>,
        proposal: &NewPullRequest,
        tip: ObjectId,
        refspec: &str,
        format: ui::Format,
    ) -> Result<Exit> {
        let (Site { repo, remote, forge, .. }, NewPullRequest { head, base, .. }) = (site, proposal);
        let existing = forge.find(head)?.filter(|pull| pull.state == PullState::Open && pull.base == *base);
        // From a sandbox, `run` sends them with the push.
        if let Some(Err(error)) = (!site.context.peer.is_served()).then(|| transfer::send_notes_for(repo, remote, tip))
        {
            site.context.progress.warn_of(transfer::UNSENT, &error);
        }
        repo.push(remote, refspec).map_err(|error| miette!("{}", store::redact(&explained(&error))))?;
        let opened = match existing {
            Some(pull) => {
                ui::note(format_args!(
                    "Pushed {}. It has an open pull request, whose text was left as it is.",
                    ui::text(head)
                ));
                Opened { link: Link { number: pull.number, url: pull.url }, created: false }
            }
            None => {
                let pushed = format!("{head} was pushed, but no pull request was opened");
                Opened { link: forge.create(proposal).context(pushed)?, created: true }
            }
        };
        format.show(&opened, || ui::line(ui::text(&opened.link.url)))?;
        Ok(Exit::Yes)
    }
}

impl Comment {
    pub fn plan(self, site: Site<'_>, format: ui::Format) -> Result<Planned<'_>> {
        let body = self.body.read(&site)?.filter(|body| !body.trim().is_empty());
        let body = Outgoing::new(
            &body.ok_or_else(|| miette!(help = "give its text with --body or --body-file", "the comment is empty"))?,
        );
        let place = self.path.zip(self.line).map(|(path, line)| DiffLine {
            path: path.trim_start_matches("./").to_owned(),
            line,
            side: self.side,
        });
        let which = self
            .which
            .number
            .map_or_else(|| site.branch().map(ToString::to_string), |number| Ok(format!("#{number}")))?;
        let at = place
            .as_ref()
            .map(|DiffLine { path, line, side }| format!(" at {path}:{line} ({side})"))
            .unwrap_or_default();
        let what = format!("comment on {} {which}{at}: {}", site.project, body.as_str());
        let project = site.project.clone();
        let effects = OwnCommand::WritesForge { project, what, body: body.as_str().to_owned(), push: None };
        Ok(Planned::new(effects, move || {
            let pull = site.pull(&self.which)?;
            let url = site.forge.comment(&pull, &body, place.as_ref())?;
            format.show(&json!({"number": pull.number, "url": url}), || ui::line(ui::text(&url))).map(|()| Exit::Yes)
        }))
    }
}

impl Body {
    fn read(self, site: &Site<'_>) -> Result<Option<String>> {
        let read = |file: PathBuf| {
            let text = match file.as_os_str() == "-" {
                true => std::io::read_to_string(crate::sys::streams::Input),
                false => site.context.env().read_to_string(&file),
            };
            text.into_diagnostic().with_context(|| format!("cannot read {}", file.display()))
        };
        let text = self.body_file.map(read).transpose()?.or(self.body);
        let fits = text.as_ref().is_none_or(|text| text.chars().count() <= LONGEST_BODY);
        ensure!(fits, help = "shorten it", "the text is longer than {LONGEST_BODY} characters");
        Ok(text)
    }
}

/// The evidence gives way, a line at a time, where both do not fit. Its journal grows with each try, so it is no part
/// of what an approval is bound to.
fn with_evidence(mut body: String, evidence: Option<String>) -> Outgoing {
    const CUT: &str = "\n…and more, which `lanekeeper lane evidence` shows.\n";
    let Some(evidence) = evidence else { return Outgoing::new(&body) };
    body = format!("{}\n\n---\n\n", Outgoing::new(body.trim_end()).as_str());
    for line in Outgoing::new(&evidence).as_str().split_inclusive('\n') {
        if body.len() + line.len() + CUT.len() > LONGEST_BODY {
            body += CUT;
            break;
        }
        body += line;
    }
    Outgoing::new(&body)
}
