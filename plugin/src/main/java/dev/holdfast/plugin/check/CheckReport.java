package dev.holdfast.plugin.check;

import dev.holdfast.plugin.config.Problem;
import dev.holdfast.plugin.pool.Answer;
import dev.holdfast.plugin.pool.Pool;
import java.util.List;
import java.util.Optional;

/** What {@code check} found. */
record CheckReport(List<Pool> pools, List<Problem> problems, Optional<Answer> answer) {}
