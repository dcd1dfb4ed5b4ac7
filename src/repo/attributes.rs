//! `.gitattributes`, and turning files into blobs by them. gix converts line ends. Only git runs a filter program.

use std::collections::BTreeMap;

use bstr::{BStr, BString, ByteSlice};
use gix::attrs::State;
use gix::filter::plumbing::Pipeline;
use gix::filter::plumbing::pipeline::CrlfRoundTripCheck;
use gix::worktree::Stack;
use gix::worktree::stack::state::attributes::Source;

use super::error::{Doing, Result};
use super::id::ObjectId;
use super::index::{Index, flag_of};
use super::names::path_of;
use super::repository::Repo;

/// Few enough for one command line.
const PATHS_PER_GIT: usize = 200;

impl Repo {
    pub(super) fn attribute_stack(&self, index: &Index) -> Result<Stack> {
        Ok(self.gix.attributes_only(&index.0, Source::WorktreeThenIdMapping).doing("read the attributes")?.detach())
    }

    /// What one attribute is for a file.
    pub(super) fn attribute(&self, stack: &mut Stack, file: &[u8], name: &str) -> Result<State> {
        let mut found = stack.selected_attribute_matches([name]);
        let at = stack.at_path(path_of(file), None, &self.gix.objects).doing("read the attributes")?;
        at.matching_attributes(&mut found);
        Ok(found.iter_selected().next().map_or(State::Unspecified, |it| it.assignment.state.to_owned()))
    }

    /// All that git does to a file on its way in, short of running a program.
    pub(super) fn conversions(&self) -> Result<Pipeline> {
        let mut options = gix::filter::Pipeline::options(&self.gix).doing("read the filter settings")?;
        options.drivers.clear();
        options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        Ok(Pipeline::new(Default::default(), self.gix.object_hash(), options))
    }

    /// The blobs that git makes of those of these plain files that go through a filter program.
    pub(super) fn filtered<'a>(
        &self,
        stack: &mut Stack,
        files: impl IntoIterator<Item = &'a [u8]>,
        options: &[&str],
    ) -> Result<BTreeMap<BString, ObjectId>> {
        let (mut names, mut blobs) = (Vec::new(), BTreeMap::new());
        for file in files {
            names.extend(self.has_filter(stack, file, "clean")?.then_some(file));
        }
        for names in names.chunks(PATHS_PER_GIT) {
            let git = self.git()?.args(["-c", "core.safecrlf=false", "hash-object"]).args(options).arg("--");
            let ids = git.args(names.iter().map(|name| path_of(name))).run()?;
            for (name, id) in names.iter().zip(ids.lines()) {
                blobs.insert((*name).into(), ObjectId::from_hex(id)?);
            }
        }
        Ok(blobs)
    }

    /// Returns a function that gives the bytes which a checkout writes for a blob, unless they are the blob's own.
    pub fn converter(&self, index: &Index) -> Result<impl FnMut(&BStr, ObjectId) -> Result<Option<Vec<u8>>>> {
        // As in a checkout, the index's attributes count. The folders on the way may not be there.
        let stack = self.gix.attributes_only(&index.0, Source::IdMapping).doing("read the attributes")?;
        let (mut stack, mut conversions) = (stack.detach(), self.conversions()?);
        Ok(move |name: &BStr, id| {
            if self.has_filter(&mut stack, name, "smudge")? {
                return self.blob_as_file(id, path_of(name)).map(Some);
            }
            let at = stack.at_path(path_of(name), None, &self.gix.objects).doing("read the attributes")?;
            let blob = self.blob_bytes(id)?;
            let attributes = &mut |_: &BStr, out: &mut _| _ = at.matching_attributes(out);
            let converted = conversions.convert_to_worktree(&blob, name, attributes, Default::default());
            let converted = converted.doing(format!("convert {name}"))?;
            Ok(converted.as_bytes().filter(|_| converted.is_changed()).map(<[u8]>::to_vec))
        })
    }

    /// The tracked files of which a filter may keep less than they hold, as one that strips a notebook's output does.
    pub fn stripped_files(&self, index: &Index) -> Result<Vec<BString>> {
        let is_lossy = |driver: &BStr| !driver.starts_with(b"git-crypt") && driver != "lfs";
        let config = self.gix.config_snapshot();
        let mut drivers = config.plumbing().sections_by_name("filter").into_iter().flatten();
        if !drivers.any(|section| section.header().subsection_name().is_some_and(is_lossy)) {
            return Ok(Vec::new());
        }
        let (mut stack, mut files) = (self.attribute_stack(index)?, Vec::new());
        for name in index.0.entries().iter().filter(|entry| flag_of(entry).is_none()).map(|entry| entry.path(&index.0))
        {
            if matches!(self.attribute(&mut stack, name, "filter")?, State::Value(driver) if is_lossy(driver.as_ref().as_bstr()))
            {
                files.push(name.to_owned());
            }
        }
        Ok(files)
    }

    /// Whether a program is set up to `clean` or to `smudge` this file.
    fn has_filter(&self, stack: &mut Stack, file: &[u8], way: &str) -> Result<bool> {
        let State::Value(driver) = self.attribute(stack, file, "filter")? else { return Ok(false) };
        let has = |key| self.config(&format!("filter.{}.{key}", driver.as_ref().as_bstr())).is_some();
        Ok([way, "process"].into_iter().any(has))
    }
}
