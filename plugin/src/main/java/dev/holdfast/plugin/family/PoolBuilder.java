package dev.holdfast.plugin.family;

import dev.holdfast.common.text.Text;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.Claim;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Preparation;
import dev.holdfast.plugin.model.Problems;
import dev.holdfast.plugin.model.Selected;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;

/** Gathers what discovery finds. A pool that is given no devices is empty. */
public final class PoolBuilder {
  private final PoolDefinition definition;
  private final List<String> explanation = new ArrayList<>();
  private final List<String> shortfalls = new ArrayList<>();
  private final Problems problems = new Problems();
  private final List<Claim> claims = new ArrayList<>();
  private final List<Preparation> preparations = new ArrayList<>();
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

  /** A reason why the pool has less than its config asks for. It also goes into events. */
  public void shortfall(String reason) {
    explanation.add(reason);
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

  public void claim(Claim claim) {
    claims.add(claim);
  }

  public void adapters(int working) {
    adapters = OptionalInt.of(working);
  }

  public void prepare(Preparation preparation) {
    preparations.add(preparation);
  }

  public Pool build() {
    if (devices instanceof Devices.Numbered
        ? devices.size() > Devices.MAX_NUMBERED
        : devices.worstCaseBytes() > Devices.MAX_LIST_BYTES) {
      error(
          "a list of "
              + devices.size()
              + " devices would pass the kubelet's limit of 4 MiB; make the pool smaller");
    }
    boolean rejected = problems.errorCount() > 0;
    return new Pool(
        definition.name(),
        rejected ? Devices.none() : devices,
        rejected ? new Selected(0, 0) : new Selected(Math.max(selected, devices.size()), pending),
        allocator,
        explanation,
        Text.shorten(String.join("; ", shortfalls), 600),
        problems.all(),
        rejected ? List.of() : claims,
        adapters,
        rejected ? List.of() : preparations);
  }
}
