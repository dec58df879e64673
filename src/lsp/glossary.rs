//! A line on each word that the language itself gives a meaning. Algorithms and lint rules describe themselves.

use crate::syntax::is_word_character;

/// How it is written, starting with its name, and what it means.
pub(super) struct Entry(&'static str, &'static str);

impl Entry {
    pub fn name(&self) -> &'static str {
        self.0.split(|character| !is_word_character(character)).next().unwrap_or_default()
    }

    pub fn form(&self) -> &'static str {
        self.0
    }

    pub fn meaning(&self) -> &'static str {
        self.1
    }
}

pub(super) const KEYWORDS: &[Entry] = &[
    Entry("use std.maze", "Brings in all that a standard module, or a file named in quotes, defines."),
    Entry("const c = value", "A constant."),
    Entry("fn f(x) = value", "A function. It may begin with `let y = value;`, and may not recurse."),
    Entry("task T(p = 1) { … }", "Defines a task. In an experiment, `task T` names the one to train on."),
    Entry("extends Base(p = 2) { … }", "Adds parts to another task, and replaces those of the same name."),
    Entry("agent A = nsm(k = 4)", "Names an algorithm with settings."),
    Entry("policy P(k = 2) for T { … }", "A rule for acting in a task, which does not learn. It serves as an agent."),
    Entry("observe { … }", "Updates a policy's variables after every observation, the first included."),
    Entry("act action", "The action that a policy takes, once `observe` has run."),
    Entry("experiment E { … }", "Tasks, agents, a budget, and claims about the results."),
    Entry("allow rule, …", "Silences these lint rules here."),
    Entry("discount 0.9", "From 0 to 1."),
    Entry("limit n steps", "Cuts an episode off. `limit n overt steps` leaves perceptual steps out of the count."),
    Entry("horizon n steps", "The episode truly ends after `n` steps. Unlike a `limit`, it is part of the model."),
    Entry("rewards hidden", "Whether a policy may depend on past rewards: `hidden` or `visible`."),
    Entry("hidden", "An agent learns from rewards, but its memory never gets them."),
    Entry("visible", "A policy may depend on past rewards, as it does on past observations."),
    Entry("optimum value", "The author's value for the best policy. A task that `extends` this one drops it."),
    Entry("var x: type = value", "World state. The initial value may be random, and may read earlier variables."),
    Entry("attention g: type = value", "State of the sensors, not of the world."),
    Entry("states a, b", "One variable named `state`."),
    Entry("start value", "The first `state`. It may be random."),
    Entry("init { … }", "Runs after the initial values are drawn."),
    Entry(
        "action a(p in set) when condition { … }",
        "An overt action, or one for each member of the set. With a guard, `when`, it is allowed only where the condition holds.",
    ),
    Entry("perceive a { … }", "A perceptual action. It may pay a reward, and assign only `attention` variables."),
    Entry("step { … }", "Runs after every overt action. After a number, it is a unit."),
    Entry("proc p(x) { … }", "Statements that actions share."),
    Entry(
        "reward amount when condition",
        "Adds to this step's reward. Outside a block, it is judged on the new state.",
    ),
    Entry("terminal when condition", "Ends the episode."),
    Entry("success when condition", "What `success_rate` counts, judged on an episode's last state."),
    Entry(
        "sensor s: type cost c = value",
        "One part of the observation. It may be random, and may read `last_action`.",
    ),
    Entry("alias a, b as name", "These named states look the same."),
    Entry("require condition else \"message\"", "Refuses parameters that make no sense."),
    Entry("needs memory", "Has lint check that no policy without memory is optimal."),
    Entry("picture layout at x, y", "Shows a state as a place in a text."),
    Entry(
        "show mark at x, y colour \"red\" when condition",
        "Draws a text, a symbol or a number in the picture of a state.",
    ),
    Entry("colour \"red\"", "Fills the cell of a `show`: red, orange, yellow, green, blue, purple, grey or white."),
    Entry("color \"red\"", "The same as `colour`."),
    Entry("drop sensor s", "Removes an inherited part. `drop sensors` and the like remove all of a kind."),
    Entry("let v = value", "A local. It may be assigned later."),
    Entry("choose { p: a, else: b }", "A fresh draw, with these probabilities."),
    Entry("match x { a, b: 1, else: 2 }", "The value of the first arm that lists `x`."),
    Entry("pays amount", "Rewards an arrow, or one branch of its `choose`."),
    Entry("div", "Division that rounds down."),
    Entry("tasks T, U(p = 2)", "What to train on."),
    Entry("agents A, nsm(k = 8)", "Who trains."),
    Entry("seeds 20", "A number of seeds counted from 0, or a range or list of them."),
    Entry("sweep p in [5, 10]", "Runs everything for each value of a task parameter or an agent setting."),
    Entry("train n steps as name", "One phase of training, in steps or episodes."),
    Entry(
        "evaluate every n steps",
        "Sets checkpoints. There are also `evaluate at …`, `on …`, `with …` and `n episodes`.",
    ),
    Entry("control variates", "Estimates the return with less variance, from the task's exact model."),
    Entry("exploration 0.05", "The chance of a random action in evaluation."),
    Entry("tune p in [5, 10]", "Tries each value of an agent setting on seeds of its own, and reports only the best."),
    Entry("planning effort 10", "A multiple of the usual work on the optimal and memoryless values."),
    Entry("stop at 0.95 for 2 evaluations", "Ends a run's training once it has reached this memory gain."),
    Entry("hold policy", "Orders agents to follow their preset policy."),
    Entry("release policy", "Orders agents to follow what they have learned."),
    Entry("freeze model", "Orders agents to stop changing their model."),
    Entry("expect condition", "A claim. A false one fails `run` and `test`."),
    Entry("table \"title\" for … { \"heading\": value }", "Prints a row for each round of the loops."),
    Entry("plot \"title\" as \"y label\" for … { x, y1, y2 }", "Draws lines. The first column is the x axis."),
    Entry("grid \"title\" for y in …, x in … { value }", "Prints a cell for each pair."),
];

pub(super) const VALUES: &[Entry] = &[
    Entry(
        "last_action",
        "The action just taken, in sensors, policies, `step`, `reward` and `terminal`. It starts as `none`.",
    ),
    Entry("last_reward", "In a policy, what the last action paid, unless rewards are hidden. It starts as 0."),
    Entry("elapsed", "The steps taken in this episode. After the action, it includes this one. It needs a `horizon`."),
    Entry("allowed[action]", "In a policy for a task with guards, whether the action is allowed now."),
    Entry("none", "The symbol for no action."),
    Entry("pi", "3.14159…"),
    Entry("bool", "The type of `true` and `false`."),
    Entry("real", "The type of numbers with fractions."),
];

pub(super) const FUNCTIONS: &[Entry] = &[
    Entry("any(condition for i in r)", "Whether one holds."),
    Entry("all(condition for i in r)", "Whether every one holds."),
    Entry("count(condition for i in r)", "How many conditions hold, or else how many items there are."),
    Entry("sum(value for i in r)", "The total of a loop, a list or an array."),
    Entry("min(a, b)", "The least of its arguments, or of a loop or a list. It takes `default = x`."),
    Entry("max(a, b)", "The greatest of its arguments, or of a loop or a list. It takes `default = x`."),
    Entry("argmin(a)", "The index of the least element of a list or an array. Of a loop, it gives the counter."),
    Entry("argmax(a)", "The index of the greatest element of a list or an array. Of a loop, it gives the counter."),
    Entry("first(i for i in r if condition)", "The first item. It takes `default = x`."),
    Entry("mean(value for i in r)", "The mean of a loop, a list or an array."),
    Entry("median(value for i in r)", "The median of items that are known before the task runs."),
    Entry("uniform(set)", "A random member of a set, a range, a list or a loop, each as likely."),
    Entry("bernoulli(p)", "A random condition, true with probability `p`."),
    Entry("binomial(n, p)", "How many of `n` trials succeed, each with probability `p`."),
    Entry("poisson(mean, most)", "A random count with this mean. Any count over `most` becomes `most`."),
    Entry("categorical(weights)", "A random index of a list or an array, in proportion to its weights."),
    Entry("shuffle(array)", "A statement that puts an array's elements in a random order."),
    Entry("beta(a, b)", "A random real from 0 to 1, from a beta distribution."),
    Entry(
        "normal_cdf(x, mean, sd)",
        "The probability that `normal(mean, sd)` is at most `x`. By default they are 0 and 1.",
    ),
    Entry("uniform_real(a, b)", "A random real between `a` and `b`."),
    Entry("normal(mean, sd)", "A random real from a normal distribution."),
    Entry("abs(x)", "The absolute value."),
    Entry("sign(x)", "-1, 0 or 1."),
    Entry("clamp(x, a, b)", "The value nearest to `x` from `a` to `b`."),
    Entry("floor(x)", "Rounds down."),
    Entry("ceil(x)", "Rounds up."),
    Entry("round(x)", "Rounds to the nearest integer, and halves away from 0."),
    Entry("int(x)", "Drops the fraction, and makes a condition 1 or 0. As a type, any integer."),
    Entry("sqrt(x)", "The square root."),
    Entry("exp(x)", "e to the power `x`."),
    Entry("log(x)", "The natural logarithm."),
    Entry("sin(x)", "The sine of an angle in radians."),
    Entry("cos(x)", "The cosine of an angle in radians."),
    Entry("tan(x)", "The tangent of an angle in radians."),
    Entry("tanh(x)", "The hyperbolic tangent."),
    Entry("atan(x)", "The arctangent, in radians."),
    Entry("atan2(y, x)", "The angle of a point, in radians."),
    Entry("len(x)", "The length of a list, a set, a range or a text."),
    Entry("rows(layout)", "The number of lines in a text."),
    Entry("columns(layout)", "The length of a text's longest line."),
    Entry("text(a, b, …)", "Constants, joined as text. As a type, any text."),
    Entry("join(list, separator)", "A constant list, as text."),
];

pub(super) const SETTING_FORMS: &[Entry] = &[
    Entry("epsilon(rate)", "Explores by acting at random with this probability."),
    Entry("boltzmann(temperature)", "Explores by choosing better actions more often."),
    Entry("greedy", "Does not explore."),
    Entry("linear(from, to, steps)", "A rate that moves in a straight line over training steps."),
    Entry("exponential(from, to, steps)", "A rate that moves by a constant factor over training steps."),
    Entry("visits(p)", "A learning rate of 1/n^p at a value's nth update."),
];

pub(super) const RESULTS: &[Entry] = &[
    Entry("mean_return(agent, task)", "The discounted return. `at = n` picks an evaluation, and `seed = s` one run."),
    Entry("margin(agent, task)", "Half the width of the return's 95% interval."),
    Entry("beats(agent, rival)", "The chance that a run of the agent returns more than one of the rival."),
    Entry("lead(agent, rival)", "The agent's mean return less the rival's."),
    Entry("lead_margin(agent, rival)", "Half the width of Welch's 95% interval for the lead."),
    Entry("score(agent, task)", "(return − random) / (optimal − random)."),
    Entry("memory_gain(agent, task)", "(return − memoryless) / (optimal − memoryless)."),
    Entry("success_rate(agent, task)", "The share of episodes that succeed."),
    Entry("overt_steps(agent, task)", "The mean number of overt steps in an episode."),
    Entry("perceptual_steps(agent, task)", "The mean number of perceptual steps in an episode."),
    Entry("sensing_cost(agent, task)", "The mean cost of sensing in an episode."),
    Entry("training_steps(agent, task)", "The steps of training taken by then."),
    Entry("steps_to_learn(agent, task)", "The median steps to a memory gain of 0.9, or to `target = return`."),
    Entry("steps_to_learn_low(agent, task)", "The low end of a 95% interval for `steps_to_learn`."),
    Entry("steps_to_learn_high(agent, task)", "The high end of a 95% interval for `steps_to_learn`."),
    Entry("runs_that_learn(agent, task)", "How many runs reach the target of `steps_to_learn`."),
    Entry("prediction_error(agent, task)", "The error of `recurrent_model` in predicting a step."),
    Entry("cpu_seconds(agent, task)", "The processor time of training. `test` leaves out an experiment that asks."),
    Entry("iqm(results)", "The interquartile mean of a list of numbers, or of such lists."),
    Entry("iqm_interval(results)", "The two ends of a 95% interval for `iqm`."),
    Entry("random_value(task)", "The return of acting at random."),
    Entry("memoryless_value(task)", "The return of the best policy without memory that was found."),
    Entry("optimal_value(task)", "The declared optimum, or else the planner's lower bound on it."),
    Entry(
        "best_known_value(task)",
        "Where no optimum is known, the highest mean return of the planners and policies run.",
    ),
    Entry("best_known_score(agent, task)", "The return on a scale from random, 0, to the best known, 1."),
    Entry("optimal_bounds(task)", "A list of the least and the most that the optimal value can be."),
    Entry("memoryless_bounds(task)", "A list of the least and the most that the best memoryless value can be."),
    Entry("score_bounds(agent, task)", "A list of the least and the most that the score can be."),
    Entry("memory_gain_bounds(agent, task)", "A list of the least and the most that the memory gain can be."),
    Entry("undiscounted_return(agent, task)", "The mean sum of an episode's rewards, in evaluation."),
    Entry("training_return(agent, task)", "The mean return of the episodes of training."),
    Entry(
        "regret(agent, task)",
        "How much less the episodes of training earned, in all, than an optimal policy expects to.",
    ),
    Entry("learned_q(agent, observation, action)", "A tabular agent's value of an action."),
    Entry("learned_value(agent, observation)", "A tabular agent's value of an observation."),
    Entry("greedy(agent, observation)", "A tabular agent's best action, or `none` where all tie."),
    Entry("sampled_q(agent, observation, action)", "The mean return that followed an action in training."),
    Entry("sampled_value(agent, observation)", "The mean return that followed an observation in training."),
    Entry("leaves(agent, task)", "The leaves of a learned tree."),
    Entry("splits(agent, task)", "The splits of a learned tree."),
    Entry("irrelevant_splits(agent, task)", "The splits on sensors that say nothing about the world."),
    Entry("inputs(agent, task)", "The inputs that Lion has met."),
    Entry("suppressed_inputs(agent, task)", "The inputs that Lion suppresses."),
    Entry("inconsistent_inputs(agent, task)", "The inputs of Lion's that are inconsistent."),
    Entry("rightly_suppressed_inputs(agent, task)", "The inputs that Lion suppresses and that are inconsistent."),
    Entry("look_share(agent, action)", "The share of the inputs that Lion acts on which this look supplied."),
    Entry("learned_states(agent, task)", "The states of a learned model."),
    Entry("lost_beliefs(agent, task)", "The steps at which no particle of the online planner explained what was seen."),
];

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::keywords::{CLAUSE_WORDS, ITEM_WORDS, MEMBER_WORDS, POLICY_WORDS};

    fn names(entries: &[Entry]) -> Vec<&'static str> {
        entries.iter().map(Entry::name).collect()
    }

    #[test]
    fn every_function_and_every_opening_keyword_has_an_entry() {
        assert_eq!(names(FUNCTIONS), Vec::from_iter(crate::compile::builtin_names()));
        assert_eq!(names(RESULTS), crate::experiment::RESULT_FUNCTIONS);
        for word in [ITEM_WORDS, MEMBER_WORDS, POLICY_WORDS, CLAUSE_WORDS].concat() {
            assert!(names(KEYWORDS).contains(&word), "{word}");
        }
    }
}
