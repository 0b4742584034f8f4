package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Grant;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Selected;
import dev.holdfast.plugin.model.Targets;
import dev.holdfast.plugin.ownership.AllocatedDevices;
import dev.holdfast.plugin.ownership.DeviceOwners;
import dev.holdfast.plugin.ownership.Held;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** A plugin's pools, through the production {@link DeviceOwners}. */
final class SimInventory implements AllocatedDevices {
  private final SimPod pod;
  private final SimNode node;
  private final DeviceOwners deviceOwners;
  private final Storage file;
  private final Map<String, String> fingerprints = new HashMap<>();
  private List<Pool> pools = List.of();
  private Object scannedInputs = "";
  private boolean wantsRewrite;

  SimInventory(SimPod pod, BooleanSupplier ownsNode, SimState state) {
    this.pod = pod;
    this.node = pod.release.node;
    this.deviceOwners =
        new DeviceOwners(
            this, node.flaw == Flaw.TRUSTS_THE_LIST ? () -> true : ownsNode, state::open);
    this.file = state.open("hardware");
    loadStoredState();
  }

  void loadStoredState() {
    deviceOwners.load(file.read());
    scannedInputs = "";
  }

  void recheck() {

    scannedInputs = "";
  }

  String fingerprint(String resource) {
    return fingerprints.getOrDefault(resource, "");
  }

  boolean wantsRewrite() {
    return wantsRewrite;
  }

  /** Returns the same list for as long as nothing has changed. */
  List<Pool> scan(boolean serving) {
    Object inputs = List.of(pod.config, List.copyOf(node.unhealthy));
    if (!inputs.equals(scannedInputs) || !deviceOwners.isCurrent(node.time.instant())) {
      List<Pool> wanted = discover();
      DeviceOwners.Decision decision =
          deviceOwners.decide(wanted, _ -> "", _ -> Targets.NONE, node.time.instant());
      pools =
          wanted.stream()
              .map(pool -> decision.on(pool.name()).applyTo(pool))
              .map(pool ->
                  node.flaw == Flaw.TRUSTS_THE_LIST
                      ? pool.withAllocator(pool.allocator().unguarded())
                      : pool)
              .toList();
      wantsRewrite = decision.report().wantsRewrite();
      scannedInputs = inputs;
      if (serving) {
        deviceOwners.save();
        file.write(deviceOwners.toJson());
      }
    }
    return pools;
  }

  @Override
  public List<Held> held() throws IOException {
    if (node.flaw == Flaw.TRUSTS_THE_LIST) {
      return node.kubelet.checkpoint.list();
    }
    return checkpoint().held();
  }

  @Override
  public Map<String, Set<String>> listed(Set<String> ids) throws IOException {
    return node.flaw == Flaw.TRUSTS_THE_LIST ? Map.of() : checkpoint().listed();
  }

  @Override
  public List<PodDevices> named() {
    if (node.askKubelet().isPresent()) {
      node.kubelet.checkpoint.dropFinished();
    }
    return List.of();
  }

  private ModelCheckpoint checkpoint() throws IOException {
    if (pod.defect == SimPod.Defect.WRONG_KUBELET_DIRECTORY) {
      throw new IOException("no such file");
    }
    return node.kubelet.checkpoint;
  }

  private List<Pool> discover() {
    SimConfig config = pod.config;
    boolean noSysfs = pod.defect == SimPod.Defect.NO_SYS;
    List<Pool> found = new ArrayList<>();
    if (config.slots() > 0) {
      int slots = noSysfs || config.typo() ? 0 : config.slots();
      fingerprints.put(SimConfig.SHARED, config.slots() + "/" + config.typo());
      found.add(
          pool(
              SimConfig.SHARED,
              new Devices.Numbered(slots, node.unhealthy.contains(SimConfig.SHARED) ? 0 : slots),
              new Selected(slots, 0),
              List.of()));
    }
    config
        .pools()
        .forEach((name, hardware) -> {
          List<String> selected = noSysfs ? List.of() : hardware;
          fingerprints.put(name, hardware.toString());
          Pool pool =
              pool(
                  name,
                  new Devices.Listed(
                      selected.stream()
                          .map(piece ->
                              new Device(
                                  SimConfig.idOf(piece),
                                  !node.unhealthy.contains(piece),
                                  Device.Attributes.NONE))
                          .toList()),
                  new Selected(selected.size(), 0),
                  selected.stream().map(SimConfig::grantOf).toList());
          found.add(pool);
        });
    return found;
  }

  private static Pool pool(String name, Devices devices, Selected selected, List<Grant> grants) {
    return new Pool(
        ResourceName.parse(name),
        devices,
        new Allocator.Fixed(ContainerAllocation.EMPTY),
        new Pool.Report(selected, OptionalInt.empty(), List.of(), "", List.of()),
        new Pool.Effects(grants, List.of(), Set.of()));
  }
}
