//! What a merge will give, from trees alone.

use std::collections::BTreeMap;

use git2::{ObjectType, Oid};
use itertools::Itertools as _;

use super::{
    objects::{GitObjects, GitWalkError},
    tree_item::{TreeItem, TreeWalk, tree_bytes},
};

/// An entry in the merge base, on the target and in the head.
type ThreeWays<T> = [Option<T>; 3];

/// The merged root tree, or `None` if it depends on which files count as renamed. A file that both
/// sides have edited gets an id that is made from its three versions, as they decide its content.
pub fn merged_tree(objects: &mut GitObjects, roots: [Oid; 3]) -> Result<Option<Oid>, GitWalkError> {
    let mut walk = TreeWalk::new(objects);
    let Some(items) = merge_folder(&mut walk, roots.map(Some), 0)? else { return Ok(None) };
    walk.objects.add_tree(tree_bytes(&items)).map(Some)
}

fn merge_folder(
    walk: &mut TreeWalk<'_>,
    trees: ThreeWays<Oid>,
    depth: usize,
) -> Result<Option<Vec<TreeItem>>, GitWalkError> {
    let mut by_name = BTreeMap::<_, ThreeWays<TreeItem>>::new();
    for (way, tree) in trees.into_iter().enumerate() {
        let Some(tree) = tree else { continue };
        for item in walk.items(tree, depth)? {
            let ways = by_name.entry(item.sort_key()).or_default();
            ways[way] = Some(item);
        }
    }

    let mut merged = Vec::new();
    for ways in by_name.into_values() {
        match ways {
            [base, target, head] if head == base || head == target => merged.extend(target),
            [base, target, head] if target == base => merged.extend(head),
            [base, Some(target), Some(head)] if head.is_folder() => {
                let trees = [base.map(|base| base.id), Some(target.id), Some(head.id)];
                let Some(items) = merge_folder(walk, trees, depth + 1)? else { return Ok(None) };
                if !items.is_empty() {
                    merged
                        .push(TreeItem { id: walk.objects.add_tree(tree_bytes(&items))?, ..head });
                }
            }
            [Some(base), Some(target), Some(head)]
                if [&base, &target, &head].into_iter().all(TreeItem::is_plain_file) =>
            {
                // A tree's id is that of no file.
                let versions = tree_bytes(&[base, target, head.clone()]);
                merged
                    .push(TreeItem { id: Oid::hash_object(ObjectType::Tree, &versions)?, ..head });
            }
            _ => return Ok(None),
        }
    }
    let has_file_and_folder_of_one_name = !merged.iter().map(|item| &item.name).all_unique();
    Ok((!has_file_and_folder_of_one_name).then_some(merged))
}
