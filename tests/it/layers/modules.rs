//! What each file defines, imports and mentions.

use std::collections::BTreeMap;

use syn::{
    Expr, Item, ItemUse, Macro, Token, UseTree, Variant, Visibility,
    punctuated::Punctuated,
    visit::{self, Visit},
};

/// The segments of a path such as `super::job::Job`.
pub type ItemPath = Vec<String>;

/// Modules by their path from the crate's root.
pub type Modules = BTreeMap<ItemPath, Module>;

#[derive(Default)]
pub struct Module {
    pub file: String,
    pub definitions: Vec<Definition>,
    pub imports: Vec<Import>,
    /// The paths in its code and in its private imports. A bare re-export mentions nothing.
    pub mentions: Vec<ItemPath>,
}

pub struct Definition {
    pub name: String,
    pub is_type: bool,
    /// Whether it has any kind of `pub`.
    pub is_public: bool,
}

pub struct Import {
    /// `None` for a glob.
    pub name: Option<String>,
    pub path: ItemPath,
    pub is_public: bool,
}

/// Each source is a file's path below `src`, and its text.
pub fn parse(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> Modules {
    let mut modules = Modules::from([(ItemPath::new(), Module::default())]);
    for (file, text) in sources {
        let file = file.as_ref();
        let syntax =
            syn::parse_file(text.as_ref()).unwrap_or_else(|error| panic!("{file}: {error}"));
        let mut module = Module { file: file.into(), ..Module::default() };
        module.definitions = syntax.items.iter().flat_map(definitions).collect();
        module.visit_file(&syntax);
        let path = file.trim_end_matches(".rs").trim_end_matches("/mod");
        modules.insert(path.split('/').map(Into::into).collect(), module);
    }
    modules
}

fn definitions(item: &Item) -> Vec<Definition> {
    let (name, visibility) = match item {
        Item::Struct(item) => (&item.ident, &item.vis),
        Item::Enum(item) => (&item.ident, &item.vis),
        Item::Trait(item) => (&item.ident, &item.vis),
        Item::Type(item) => (&item.ident, &item.vis),
        Item::Fn(item) => (&item.sig.ident, &item.vis),
        Item::Const(item) => (&item.ident, &item.vis),
        Item::Static(item) => (&item.ident, &item.vis),
        Item::Macro(item) => return types_from_macro(&item.mac),
        _ => return Vec::new(),
    };
    let is_type = !matches!(item, Item::Fn(_) | Item::Const(_) | Item::Static(_));
    vec![Definition { name: name.to_string(), is_type, is_public: is_public(visibility) }]
}

/// A macro that is given a list of names, as in `model/ids.rs`, defines a public type for each.
fn types_from_macro(call: &Macro) -> Vec<Definition> {
    let names = call.parse_body_with(Punctuated::<Variant, Token![,]>::parse_terminated);
    let define =
        |name: Variant| Definition { name: name.ident.to_string(), is_type: true, is_public: true };
    names.into_iter().flatten().map(define).collect()
}

fn is_public(visibility: &Visibility) -> bool {
    !matches!(visibility, Visibility::Inherited)
}

impl Module {
    fn add_imports(&mut self, tree: &UseTree, mut path: ItemPath, is_public: bool) {
        let name = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.add_imports(&step.tree, path, is_public);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.add_imports(tree, path.clone(), is_public);
                }
                return;
            }
            UseTree::Name(leaf) => {
                if leaf.ident != "self" {
                    path.push(leaf.ident.to_string());
                }
                path.last().cloned()
            }
            UseTree::Rename(leaf) => {
                path.push(leaf.ident.to_string());
                Some(leaf.rename.to_string())
            }
            UseTree::Glob(_) => None,
        };
        if !is_public {
            self.mentions.push(path.clone());
        }
        self.imports.push(Import { name, path, is_public });
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &ItemUse) {
        self.add_imports(&item.tree, ItemPath::new(), is_public(&item.vis));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// Only a macro whose arguments are expressions, such as `format!`, is looked into.
    fn visit_macro(&mut self, call: &Macro) {
        let arguments = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated);
        for argument in arguments.iter().flatten() {
            self.visit_expr(argument);
        }
    }
}
