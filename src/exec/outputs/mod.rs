//! A job's steps for outputs: unpacking those of other jobs, and packing its own.

mod archive;
mod download;
mod source_times;

use std::{collections::HashSet, fs, io};

use itertools::Itertools;

use super::{session::ExecSession, site::OutputsRoute, tree::CheckoutTree};
use crate::{
    model::{Sha, Side},
    protocol::{ExecJob, HandedOutputs, PackedOutputs, StepEnd, StepPhase},
};

/// Why the job could not hand its outputs on, which is better known before a build than after it.
pub fn lack_of_route(job: &ExecJob, route: OutputsRoute<'_>) -> Option<&'static str> {
    let cannot_upload = matches!(route, OutputsRoute::Artifacts { upload_from: None, .. });
    (cannot_upload && !job.scripts.outputs.is_empty()).then_some(
        "the job workflow cannot upload outputs; take PROOFGATE_OUTPUTS and the step that uploads \
         them from the one that `proofgate init` writes",
    )
}

/// Says whether the side has all the outputs that it is to get.
pub fn unpack_handed(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
) -> io::Result<bool> {
    let handed = session.sent.handed.iter().filter(|handed| handed.side == side).collect_vec();
    if handed.is_empty() {
        return Ok(true);
    }
    let commit = commit_of(&session.job, side)?;
    let site = session.site;
    let work = session.work_folder().to_owned();
    let is_unmerged = session.sent.merge_into.is_some() && session.job.head == session.sent.head;
    let mut missing = None;
    let step = session.step(side, StepPhase::Outputs, 1, |supervisor, _| {
        for of_one_check in handed.chunk_by(|one, next| one.check == next.check) {
            // A later check builds on an earlier one's files. The cells of one check have no order.
            let mut written = HashSet::new();
            for HandedOutputs { check, artifact, packed, is_reused, .. } in of_one_check {
                if *is_reused && is_unmerged {
                    return Err(StepEnd::Error(format!(
                        "those of {check} are of a merge that failed here"
                    )));
                }
                if !is_reused && packed.commit != commit {
                    return Err(StepEnd::Error(format!(
                        "those of {check} are of {}, not of {commit}",
                        packed.commit
                    )));
                }
                supervisor.note(&format!("getting the outputs of {check}"));
                let Some(mut found) =
                    download::fetch(site, *artifact, &packed.sha256, &work, supervisor)?
                else {
                    missing = *artifact;
                    return Err(StepEnd::Error(format!("those of {check} are gone or damaged")));
                };
                archive::unpack(found.open()?, tree.folder(), &mut written, supervisor)?;
            }
        }
        Ok(())
    })?;
    session.handover.missing = session.handover.missing.or(missing);
    Ok(step.end.is_success())
}

pub fn pack_own(
    session: &mut ExecSession<'_>,
    tree: &CheckoutTree<'_>,
    side: Side,
) -> io::Result<()> {
    let patterns = &session.sent.scripts.outputs;
    let route = session.site.outputs;
    let (OutputsRoute::Folder(folder) | OutputsRoute::Artifacts { upload_from: Some(folder), .. }) =
        route
    else {
        return Ok(());
    };
    if patterns.is_empty() {
        return Ok(());
    }
    let commit = commit_of(&session.job, side)?;
    let mut own_folders = session.own_folders()?;
    let mut packed = None;
    session.step(side, StepPhase::Outputs, 1, |supervisor, _| {
        fs::create_dir_all(folder)?;
        own_folders.push(folder.canonicalize()?);
        // A file that is only half written must not be uploaded.
        let file = tempfile::NamedTempFile::new_in(folder)?;
        let sha256 =
            archive::pack(tree.folder(), patterns, &own_folders, file.as_file(), supervisor)?;
        let name = if matches!(route, OutputsRoute::Folder(_)) {
            sha256.as_str()
        } else {
            archive::ARCHIVE
        };
        file.persist(folder.join(name)).map_err(io::Error::from)?;
        packed = Some(PackedOutputs { commit, sha256 });
        Ok(())
    })?;
    session.handover.packed = packed;
    Ok(())
}

fn commit_of(job: &ExecJob, side: Side) -> io::Result<Sha> {
    match side {
        Side::Head => Ok(job.head.clone()),
        Side::Base => job.base.clone().ok_or_else(|| io::Error::other("the job has no base")),
    }
}
