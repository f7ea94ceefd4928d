//! An adopted checkout and what lies around it, where a workflow often keeps its build tree.

use std::{
    collections::HashSet,
    env, io,
    path::{Path, PathBuf},
};

use super::{
    git_command::{git_output, local_git},
    snapshot::{BuildProducts, CheckoutSnapshot},
};

/// Windows takes a command line of 32,767 characters.
const PATHS_IN_A_COMMAND: usize = 100;

pub struct AdoptedWorkspace {
    /// `GITHUB_WORKSPACE` if the checkout lies in it, and else the checkout.
    root: PathBuf,
    /// The checkout, and then those that it is nested in.
    checkouts: Vec<PathBuf>,
    pub snapshot: CheckoutSnapshot,
}

impl AdoptedWorkspace {
    /// `own_folders` are left out of the snapshot.
    pub fn capture(checkout: &Path, own_folders: Vec<PathBuf>) -> io::Result<Self> {
        let checkout = checkout.canonicalize()?;
        let of_actions =
            env::var_os("GITHUB_WORKSPACE").and_then(|path| Path::new(&path).canonicalize().ok());
        let root = of_actions.filter(|root| checkout.starts_with(root)).unwrap_or(checkout.clone());
        let around = checkout.ancestors().take_while(|folder| folder.starts_with(&root));
        let checkouts: Vec<PathBuf> =
            around.filter(|it| it.join(".git").exists()).map(Into::into).collect();

        let mut unversioned = Vec::new();
        for folder in &checkouts {
            let list = ["ls-files", "-z", "--others", "--modified", "--directory"];
            let listed = required_git_output(folder, &list)?;
            let paths: HashSet<_> = listed.split_terminator('\0').map(PathBuf::from).collect();
            unversioned.push(paths);
        }
        let is_unversioned = |path: &Path| match innermost(&checkouts, &root.join(path)) {
            Some((index, path)) => path.ancestors().any(|whole| unversioned[index].contains(whole)),
            None => true,
        };
        let git_folder = required_git_output(&checkout, &["rev-parse", "--absolute-git-dir"])?;
        let snapshot =
            CheckoutSnapshot::take(&root, Path::new(&git_folder), own_folders, is_unversioned)?;
        Ok(Self { root, checkouts, snapshot })
    }

    /// Brings the workspace back to the snapshot. A file that neither git nor a copy has is rebuilt.
    pub fn take_out_products(&self) -> io::Result<BuildProducts> {
        let (products, missing) = self.snapshot.take_out_products()?;
        let mut by_checkout = vec![Vec::new(); self.checkouts.len()];
        for (index, path) in
            missing.iter().filter_map(|it| innermost(&self.checkouts, &self.root.join(it)))
        {
            by_checkout[index].push(path);
        }
        for (folder, paths) in self.checkouts.iter().zip(by_checkout) {
            for some in paths.chunks(PATHS_IN_A_COMMAND) {
                local_git(folder, &["checkout-index", "--quiet", "--"]).args(some).output()?;
            }
            if !paths.is_empty() {
                let restore = "git checkout-index --quiet --all || :";
                git_output(folder, &["submodule", "--quiet", "foreach", "--recursive", restore]);
            }
        }
        Ok(products)
    }
}

/// The checkout that a file belongs to, and its path there.
fn innermost(checkouts: &[PathBuf], file: &Path) -> Option<(usize, PathBuf)> {
    let mut numbered = checkouts.iter().enumerate();
    numbered.find_map(|(index, folder)| Some((index, file.strip_prefix(folder).ok()?.into())))
}

fn required_git_output(folder: &Path, arguments: &[&str]) -> io::Result<String> {
    git_output(folder, arguments)
        .ok_or_else(|| io::Error::other(format!("git cannot read {}", folder.display())))
}
