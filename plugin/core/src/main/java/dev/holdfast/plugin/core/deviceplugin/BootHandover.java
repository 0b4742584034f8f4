package dev.holdfast.plugin.core.deviceplugin;

import dev.holdfast.common.kubelet.ResourceName;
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

  /** What holdfast-boot does with the resource. */
  private enum Boot {
    AWAY,
    /** It lists the resource, and has yet to be asked to stop. */
    LISTING,
    /** Release is under way or has succeeded, and no scan has yet seen holdfast-boot leave. */
    RELEASING
  }

  private final ResourceName resource;
  private final Release release;
  private Boot boot = Boot.AWAY;
  // The number of the registration that was last repeated to make it the kubelet's newest.
  private long repeatedRegistration;

  public BootHandover(ResourceName resource, Release release) {
    this.resource = resource;
    this.release = release;
  }

  /** Call this after each scan, and each change of the registration. */
  public void update(Registrar registrar, boolean bootLists) {
    if (!bootLists) {
      if (boot == Boot.LISTING) {
        // holdfast-boot has left by itself, and its decoy hides the next loss of our stream.
        registrar.registerAgain();
      }
      boot = Boot.AWAY;
      return;
    }
    if (boot == Boot.AWAY) {
      boot = Boot.LISTING;
    }
    if (boot == Boot.RELEASING || !registrar.isSettled()) {
      return;
    }
    if (repeatedRegistration != registrar.number()) {
      // After a kubelet restart both register at once, and up to 1.24 ours must be the newest.
      repeatedRegistration = registrar.number();
      registrar.registerAgain();
    } else {
      boot = Boot.RELEASING;
      release.call(resource, ended -> released(registrar, ended));
    }
  }

  private void released(Registrar registrar, boolean ended) {
    if (ended || boot == Boot.AWAY) {
      registrar.registerAgain();
    } else {
      boot = Boot.LISTING;
    }
  }
}
