package dev.holdfast.plugin.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
import dev.holdfast.plugin.model.StartCheck;
import java.util.function.Consumer;

/**
 * Takes one resource over from holdfast-boot. It does no I/O of its own, and runs on the event
 * loop.
 */
public final class BootHandover {
  /** Calls Release on holdfast-boot. */
  public interface Release {
    /** {@code done} hears on the event loop whether holdfast-boot has ended its stream. */
    void call(ResourceName resource, Consumer<Boolean> done);
  }

  private final ResourceName resource;
  private final Release release;
  private boolean bootListed;
  private boolean checked;
  private boolean asked;
  private long repeatedRegistration;

  public BootHandover(ResourceName resource, Release release) {
    this.resource = resource;
    this.release = release;
  }

  /** Call this after each scan, and each change of the registration. */
  public void update(Registrar registrar, StartCheck check) {
    boolean bootLists = check.boot() == StartCheck.Boot.LISTS;
    // The kubelet reads the options only at a registration. And holdfast-boot may have left by
    // itself, after a decoy.
    if (check.isRequired() != checked || (bootListed && !bootLists && !asked)) {
      registrar.registerAgain();
    }
    checked = check.isRequired();
    bootListed = bootLists;
    asked &= bootLists;
    if (!bootLists || asked || !registrar.isSettled()) {
      return;
    }
    if (repeatedRegistration != registrar.number()) {
      // After a kubelet restart both register at once, and up to 1.24 ours must be the newest.
      repeatedRegistration = registrar.number();
      registrar.registerAgain();
    } else {
      asked = true;
      release.call(
          resource,
          ended -> {
            asked = ended;
            if (ended || !bootListed) {
              registrar.registerAgain();
            }
          });
    }
  }
}
