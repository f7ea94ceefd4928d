//! Putting the base where the head was, and the head back. A test job does both at one path, since
//! paths end up in the names of tests and in the keys of compiler caches.

use std::{fs, io, path::PathBuf};

use super::{
    session::ExecSession, snapshot::BuildProducts, tree::CheckoutTree, workspace::AdoptedWorkspace,
};
use crate::model::{BaseTree, Side};

pub enum BaseSwap {
    /// `base-tree: shared`: only the files that differ are written.
    Shared,
    /// Our own checkout is moved away whole, with its parent, where `../build` leads.
    Fresh { folder: PathBuf, aside: PathBuf },
    /// What the scripts made is moved out of an adopted checkout, and of the workspace around it.
    Adopted { workspace: AdoptedWorkspace, head_products: Option<BuildProducts> },
}

impl BaseSwap {
    /// The tree holds the head, and no script has run yet.
    pub fn plan(
        session: &ExecSession<'_>,
        head: &CheckoutTree<'_>,
        base_tree: BaseTree,
    ) -> io::Result<Self> {
        if base_tree == BaseTree::Shared {
            return Ok(Self::Shared);
        }
        if head.is_adopted() {
            let workspace = AdoptedWorkspace::capture(head.folder(), session.own_folders()?)?;
            return Ok(Self::Adopted { workspace, head_products: None });
        }
        let folder = session.side_folder(Side::Head);
        Ok(Self::Fresh { aside: folder.with_extension("aside"), folder })
    }

    /// Checks the base out at the head's path. Says whether that went well.
    pub fn enter_base(
        &mut self,
        session: &mut ExecSession<'_>,
        head: &CheckoutTree<'_>,
    ) -> io::Result<bool> {
        match self {
            Self::Shared => session.check_out(head, Side::Base, || Ok(())),
            Self::Fresh { folder, aside } => {
                let base = head.successor(folder, aside);
                session.check_out(&base, Side::Base, || fs::rename(&folder, &aside))
            }
            Self::Adopted { workspace, head_products } => {
                let clean = || {
                    *head_products = Some(workspace.take_out_products()?);
                    Ok(())
                };
                let is_checked_out = session.check_out(head, Side::Base, clean)?;
                workspace.snapshot.refresh()?;
                Ok(is_checked_out)
            }
        }
    }

    /// Nothing that the base's scripts made stays, unless the tree is shared.
    pub fn return_to_head(
        self,
        session: &mut ExecSession<'_>,
        head: &CheckoutTree<'_>,
    ) -> io::Result<bool> {
        match self {
            Self::Shared => session.check_out(head, Side::Head, || Ok(())),
            Self::Fresh { folder, aside } => session.check_out(head, Side::Head, || {
                fs::rename(&folder, folder.with_extension("base"))?;
                fs::rename(&aside, &folder)
            }),
            Self::Adopted { workspace, head_products } => {
                let clean = || workspace.take_out_products().map(drop);
                let is_back = session.check_out(head, Side::Head, clean)?;
                if is_back && let Some(products) = head_products {
                    workspace.snapshot.put_back(products)?;
                }
                Ok(is_back)
            }
        }
    }
}
