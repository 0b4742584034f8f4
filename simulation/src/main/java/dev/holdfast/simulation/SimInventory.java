package dev.holdfast.simulation;

import dev.holdfast.common.files.Storage;
import dev.holdfast.common.kubelet.PodList.PodDevices;
import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.inventory.AllocatedDevices;
import dev.holdfast.plugin.inventory.DeviceOwners;
import dev.holdfast.plugin.inventory.ExclusiveAllocator;
import dev.holdfast.plugin.model.Allocator;
import dev.holdfast.plugin.model.ContainerAllocation;
import dev.holdfast.plugin.model.Device;
import dev.holdfast.plugin.model.Devices;
import dev.holdfast.plugin.model.Pool;
import dev.holdfast.plugin.model.Pool.Claim;
import dev.holdfast.plugin.model.Pool.Selected;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.BooleanSupplier;

/** A plugin's pools, through the production {@link DeviceOwners} and {@link ExclusiveAllocator}. */
final class SimInventory implements AllocatedDevices {
  private final SimPod pod;
  private final SimNode node;
  private final DeviceOwners deviceOwners;
  private final Storage file;
  private final Map<String, String> fingerprints = new HashMap<>();
  private List<Pool> pools = List.of();
  private Object scannedInputs = "";

  SimInventory(SimPod pod, BooleanSupplier ownsNode, Storage file) {
    this.pod = pod;
    this.node = pod.release.node;
    this.deviceOwners =
        new DeviceOwners(this, node.flaw == Flaw.TRUSTS_THE_LIST ? () -> true : ownsNode);
    this.file = file;
    loadStoredState();
  }

  void loadStoredState() {
    deviceOwners.merge(file.read());
    scannedInputs = "";
  }

  void recheck() {
    deviceOwners.recheck();
    scannedInputs = "";
  }

  String fingerprint(String resource) {
    return fingerprints.getOrDefault(resource, "");
  }

  /** Returns the same list for as long as nothing has changed. */
  List<Pool> scan(boolean serving) {
    Object inputs = List.of(pod.config, List.copyOf(node.unhealthy));
    if (!inputs.equals(scannedInputs)) {
      Map<ResourceName, Map<String, String>> withheld =
          deviceOwners.withhold(discover(Map.of()), node.time.instant());
      pools = discover(withheld);
      deviceOwners.record(pools);
      scannedInputs = withheld.isEmpty() ? inputs : "";
      if (serving) {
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

  private List<Pool> discover(Map<ResourceName, Map<String, String>> withheld) {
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
          Set<String> waiting = withheld.getOrDefault(ResourceName.parse(name), Map.of()).keySet();
          List<String> offered =
              selected.stream().filter(piece -> !waiting.contains(piece)).toList();
          fingerprints.put(name, hardware.toString());
          Pool pool =
              pool(
                  name,
                  new Devices.Listed(
                      offered.stream()
                          .map(piece ->
                              new Device(
                                  SimConfig.idOf(piece),
                                  !node.unhealthy.contains(piece),
                                  Device.Attributes.NONE))
                          .toList()),
                  new Selected(selected.size(), waiting.size()),
                  offered.stream()
                      .map(piece -> Claim.exclusive(piece, SimConfig.idOf(piece)))
                      .toList());
          found.add(
              node.flaw == Flaw.TRUSTS_THE_LIST ? pool : ExclusiveAllocator.around(pool, this));
        });
    return found;
  }

  private static Pool pool(String name, Devices devices, Selected selected, List<Claim> claims) {
    return new Pool(
        ResourceName.parse(name),
        devices,
        new Allocator.Fixed(ContainerAllocation.EMPTY),
        new Pool.Report(selected, OptionalInt.empty(), List.of(), "", List.of()),
        new Pool.Effects(claims, List.of(), Set.of()));
  }
}
