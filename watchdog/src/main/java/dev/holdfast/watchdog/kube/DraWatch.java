package dev.holdfast.watchdog.kube;

import dev.holdfast.common.log.FailureLog;
import dev.holdfast.common.text.JsonValue;
import dev.holdfast.watchdog.observe.DraView;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Watches this node's ResourceSlices and the DeviceClasses. It writes neither. */
public final class DraWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(DraWatch.class);
  private static final String GROUP = "/apis/resource.k8s.io/v1/";

  private final Runnable changed;
  private final Latest<DraView.Slice> slices;
  private final Latest<DraView.DeviceClass> classes;

  public DraWatch(KubeApi api, String nodeName, Runnable changed) {
    this.changed = changed;
    slices = new Latest<>(api, "resourceslices", "spec.nodeName=" + nodeName, DraView.Slice::of);
    classes = new Latest<>(api, "deviceclasses", "", DraView.DeviceClass::of);
  }

  public void start() {
    slices.watch.start();
    classes.watch.start();
  }

  public synchronized DraView view() {
    return new DraView(slices.objects, classes.objects, slices.failure, classes.failure);
  }

  @Override
  public void close() {
    slices.watch.close();
    classes.watch.close();
  }

  private final class Latest<T> implements ListWatch.Listener<T> {
    private final String kind;
    private final ListWatch<T> watch;
    private final FailureLog log = new FailureLog(LOG);
    private List<T> objects = List.of();
    private Optional<String> failure;

    Latest(KubeApi api, String kind, String selector, Function<JsonValue, T> reader) {
      this.kind = kind;
      this.failure = Optional.of("the " + kind + " have not been listed yet");
      this.watch = new ListWatch<>(api, GROUP + kind, selector, reader, this);
    }

    @Override
    public void onObjects(List<T> all) {
      log.recovered("The " + kind + " can be seen again");
      publish(all, Optional.empty());
    }

    @Override
    public void onFailure(ApiFailure e) {
      String why =
          switch (e.code()) {
            case 403 -> "grant list and watch on them, as deploy/optional/dra-rbac.yaml does";
            case 404 -> "a dra: entry needs resource.k8s.io/v1, which is in Kubernetes from 1.34";
            default -> String.valueOf(e.getMessage());
          };
      log.failed("The " + kind + " cannot be seen: " + why);
      publish(objects, Optional.of("the " + kind + " cannot be seen: " + why));
    }

    private void publish(List<T> all, Optional<String> why) {
      synchronized (DraWatch.this) {
        if (all.equals(objects) && why.equals(failure)) {
          return;
        }
        objects = all;
        failure = why;
      }
      changed.run();
    }
  }
}
