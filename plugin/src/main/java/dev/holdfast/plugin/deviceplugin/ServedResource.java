package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.plugin.model.PublishedPool;
import dev.holdfast.proto.control.ResourceStatus;

/** One resource: what it offers, and its registration. */
record ServedResource(ResourceState shelf, Registrar registrar) {
  /** A resource that has ever been registered stays so, or its last list would stand for ever. */
  boolean isDormant() {
    return shelf.offer().dormant() && registrar.number() == 0;
  }

  ResourceStatus status() {
    PublishedPool offer = shelf.offer();
    DeviceList list = shelf.list();
    ResourceStatus.Builder status =
        ResourceStatus.newBuilder()
            .setName(shelf.name().toString())
            .setDormant(isDormant())
            .setHealthy(list.healthy())
            .setTotal(list.devices().size())
            .setHealthyDigest(list.digest())
            .setConfigFingerprint(offer.fingerprint())
            .setShortfall(offer.pool().shortfall())
            .setSelected(offer.pool().selected().count())
            .setPending(offer.pool().selected().pending())
            .setAllocateObstacle(shelf.failure())
            .setAllocations(shelf.allocations())
            .setAllocationErrors(shelf.errors());
    offer.pool().adapters().ifPresent(status::setAdapters);
    return registrar.describe(status);
  }
}
