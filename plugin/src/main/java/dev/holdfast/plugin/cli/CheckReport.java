package dev.holdfast.plugin.cli;

import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Problem;
import java.util.List;
import java.util.Optional;

/** What {@code check} found. */
record CheckReport(
    List<Pool> pools, List<Problem> problems, Optional<ContainerAllocation> answer) {}
