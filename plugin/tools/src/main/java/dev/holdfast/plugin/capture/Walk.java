package dev.holdfast.plugin.capture;

import dev.holdfast.plugin.host.HostRead;
import dev.holdfast.plugin.host.HostView;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * A walk over a part of the host's files. One read takes only a few steps, so the read timeout is
 * passed when a file blocks, and never because the node has many files.
 */
final class Walk {
  static final int STEPS_PER_READ = 64;

  /** Visits one path, and returns the steps for the paths below it. It may block. */
  interface Step {
    List<Step> take() throws IOException;
  }

  /**
   * Each read of a walk has a new number, so that {@link Host} does not answer it from its cache.
   */
  private record Read(Walk walk, int number) {}

  private static final HostRead<Read, Boolean> ADVANCE =
      HostRead.constant(read -> read.walk().subject, (_, read) -> read.walk().advance());

  private final String subject;
  private final Deque<Step> steps;

  Walk(String subject, List<Step> first) {
    this.subject = subject;
    this.steps = new ArrayDeque<>(first);
  }

  /** A read that fails ends the walk, and the host reports it. */
  void finish(HostView host) {
    int number = 0;
    while (host.read(ADVANCE, new Read(this, number)).orElse(false)) {
      number++;
    }
  }

  /** Takes the steps of one read, and returns whether any are left. */
  boolean advance() throws IOException {
    for (int i = 0; i < STEPS_PER_READ && !steps.isEmpty(); i++) {
      steps.pop().take().forEach(steps::push);
    }
    return !steps.isEmpty();
  }
}
