//! Tests of what users see, through the built command. They link as one binary, which builds faster.

mod architecture;
mod belief;
mod diagrams;
mod docs;
mod editors;
mod files;
mod fmt;
mod folders;
mod instance;
mod language;
mod league;
mod limits;
mod lint;
mod lion;
mod networks;
mod planning;
mod play;
mod pomdp_files;
mod random_tasks;
mod reports;
mod reproductions;
mod run;
mod saved_agents;
mod sensing;
mod snapshots;
mod support;
