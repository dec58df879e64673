//! Tests of what users see, through the built command. They link as one binary, which builds faster.

mod architecture;
mod belief;
mod diagrams;
mod docs;
mod files;
mod instance;
mod language;
mod league;
mod lint;
mod lion;
mod networks;
mod planning;
mod pomdp_files;
mod reproductions;
mod run;
mod sensing;
mod snapshots;
mod support;
