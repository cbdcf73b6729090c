// Jest's own test runner, overheard. Its reporters cannot tell a hook's failure from a test's.
"use strict";

const { createRequire } = require("node:module");
const { plan, emit, failure } = require("./lessons_events.cjs");

const circus = ["jest-cli", "jest-config", "jest-circus/runner"].reduce(
  (from, name) => createRequire(from).resolve(name),
  plan.manifest,
);

function titlesOf(block) {
  return block?.parent ? [...titlesOf(block.parent), block.name] : [];
}

// Jest pairs what was thrown with an error that marks where the test was declared.
function thrown(entry) {
  return Array.isArray(entry) ? (entry[0] ?? entry[1]) : entry;
}

function listener() {
  const fromHooks = new Set();
  const skipped = (reason) => ({ test }) =>
    emit("case", { titles: titlesOf(test), outcome: "skipped", reason });
  return {
    test_start: ({ test }) => emit("start", { titles: titlesOf(test) }),
    test_skip: skipped("by skip, or by only on another test"),
    test_todo: skipped("marked todo"),
    hook_failure({ error, hook }) {
      fromHooks.add(error);
      if (hook.type === "afterAll") {
        emit("broken", { titles: titlesOf(hook.parent), failures: [failure(error, "setup")] });
      }
    },
    // Every attempt is reported, so a retry cannot hide a failure.
    test_done({ test }) {
      const failures = test.errors
        .map(thrown)
        .map((error) => failure(error, fromHooks.has(error) ? "setup" : "call"));
      const outcome = failures.length ? "failed" : "passed";
      emit("case", { titles: titlesOf(test), outcome, failures });
    },
  };
}

module.exports = async function run(globalConfig, config, environment, ...rest) {
  const handlers = listener();
  const theirs = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = async (event, state) => {
    await theirs?.(event, state);
    handlers[event.name]?.(event);
  };
  const runner = require(circus);
  const frozen = { ...globalConfig, updateSnapshot: "none" };
  try {
    const result = await (runner.default ?? runner)(frozen, config, environment, ...rest);
    if (result.testExecError) {
      const stage = result.testResults.length ? "setup" : "load";
      const error = { message: result.testExecError.stack, ...result.testExecError };
      emit("broken", { titles: [], failures: [failure(error, stage)] });
    }
    return result;
  } catch (error) {
    emit("broken", { titles: [], failures: [failure(error, "load")] });
    throw error;
  } finally {
    emit("done");
  }
};
