package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.core.model.Allocator;
import dev.holdfast.plugin.core.model.ContainerAllocation;
import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.core.model.Devices;
import dev.holdfast.plugin.core.model.Grant;
import dev.holdfast.plugin.core.model.Pool;
import dev.holdfast.plugin.core.model.Pool.Selected;
import dev.holdfast.plugin.core.model.PoolOrigin;
import dev.holdfast.plugin.core.model.PortState;
import dev.holdfast.plugin.syntax.Problems;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Stream;

/** Collects what one pool's discovery finds. A pool that is given no devices is empty. */
public final class PoolBuilder {
  private final PoolDefinition definition;
  private final List<String> explanation = new ArrayList<>();
  private final List<String> unselected = new ArrayList<>();
  private final List<String> shortfalls = new ArrayList<>();
  private final Problems problems = new Problems();
  private final List<Grant> grants = new ArrayList<>();
  private final Set<Pool.Attachment> attachments = new LinkedHashSet<>();
  private Devices devices = Devices.none();
  private Allocator allocator = _ -> ContainerAllocation.EMPTY;
  private OptionalInt adapters = OptionalInt.empty();
  private int selected;
  private int pending;

  public PoolBuilder(PoolDefinition definition) {
    this.definition = definition;
  }

  public void offer(Devices devices, Allocator allocator) {
    this.devices = devices;
    this.allocator = allocator;
  }

  /** For a pool that selects more devices than it lists. */
  public void selected(int count) {
    selected = count;
  }

  /** Selected devices that are expected to become usable with no repair. */
  public void pending(int count) {
    pending += count;
  }

  public void explain(String line) {
    explanation.add(line);
  }

  /** Hardware that the config does not select. It is told last, because a node can have much. */
  public void unselected(String whatAndWhy) {
    unselected.add("left " + whatAndWhy);
  }

  /**
   * A reason why the pool has less than its config asks for. The first ones also go into events, so
   * give the most telling one first.
   */
  public void shortfall(String reason) {
    shortfalls.add(reason);
  }

  public void warning(String text) {
    problems.warning(definition.location(), definition.name() + ": " + text);
  }

  /** Rejects the pool, for a fault that shows only on the host. */
  public void error(String text) {
    problems.error(definition.location(), definition.name() + ": " + text);
    shortfall(text);
  }

  public void grant(Grant grant) {
    grants.add(grant);
  }

  public void adapters(int working) {
    adapters = OptionalInt.of(working);
  }

  public void port(PortState port) {
    attachments.add(port);
  }

  public void prepare(Pool.Attachment preparation) {
    attachments.add(preparation);
  }

  public void observe(Observation observation) {
    attachments.add(observation);
  }

  public Pool build() {
    if (!DeviceListSize.fits(devices)) {
      error(DeviceListSize.excess(devices));
    }
    if (problems.hasErrors()) {
      // A rejected pool keeps its reservations, so that no broader pool takes its hardware.
      attachments.removeIf(each -> !(each instanceof Observation));
      return build(Devices.none(), new Selected(0, 0), new Pool.Effects(List.of(), attachments));
    }
    return build(
        devices,
        new Selected(Math.max(selected, devices.size()), pending),
        new Pool.Effects(grants, attachments));
  }

  private Pool build(Devices listed, Selected counts, Pool.Effects effects) {
    String shortfall = Text.shorten(String.join("; ", shortfalls), Pool.Report.MAX_SHORTFALL);
    List<String> lines =
        Stream.of(shortfalls, explanation, unselected).flatMap(List::stream).toList();
    Pool.Report report = new Pool.Report(counts, adapters, lines, shortfall, problems.all());
    return new Pool(
        definition.name(),
        listed,
        allocator,
        report,
        effects,
        definition.poolOptions(),
        PoolOrigin.NONE);
  }
}
