// Times random steps of one of DESPOT's example models. Link it in place of that example's main.cpp, with -O3, and
// define ROCK_SAMPLE, LASER_TAG or POCMAN. It prints the seconds that the steps took, without the model's set-up.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#if defined(ROCK_SAMPLE)
#include "rock_sample.h"
#define MODEL despot::RockSample model(15, 15)
#define DISCARD(state) delete state
#elif defined(LASER_TAG)
#include "laser_tag.h"
#define MODEL despot::LaserTag model
#define DISCARD(state) delete state
#else
#include "pocman.h"
#define MODEL despot::FullPocman model
#define DISCARD(state) model.Free(state)
#endif

constexpr int LIMIT = 90;

// As cheap a generator as will do, so that the time is the model's.
static uint64_t next_bits() {
  static uint64_t state = 1;
  return state = state * 6364136223846793005u + 1442695040888963407u;
}

int main(int, char** arguments) {
  MODEL;
  const uint64_t actions = model.NumActions();
  const auto start = std::chrono::steady_clock::now();
  double rewards = 0;
  uint64_t seen = 0;
  for (long left = atol(arguments[1]); left > 0;) {
    despot::State* state = model.CreateStartState("DEFAULT");
    bool has_ended = false;
    for (int step = 0; step < LIMIT && !has_ended; step++, left--) {
      const int action = (next_bits() >> 32) * actions >> 32;
      double reward;
      despot::OBS_TYPE observation;
      has_ended = model.Step(*state, (next_bits() >> 11) * 0x1p-53, action, reward, observation);
      rewards += reward;
      seen ^= observation;
    }
    DISCARD(state);
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  fprintf(stderr, "%g %lu\n", rewards, seen);
  printf("%.6f\n", taken.count());
}
