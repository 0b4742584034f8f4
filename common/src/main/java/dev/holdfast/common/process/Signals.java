package dev.holdfast.common.process;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Signal handlers. A shutdown hook can neither tell signals apart nor exit with status 0. */
public final class Signals {
  private Signals() {}

  public static void onStop(Runnable action) {
    for (String signal : List.of("TERM", "INT", "QUIT")) {
      on(signal, action);
    }
  }

  /** Goes through reflection because javac's warning about sun.misc.Signal cannot be silenced. */
  public static void on(String name, Runnable action) {
    try {
      Class<?> signal = Class.forName("sun.misc.Signal");
      Class<?> handler = Class.forName("sun.misc.SignalHandler");
      Object proxy =
          Proxy.newProxyInstance(
              Signals.class.getClassLoader(),
              new Class<?>[] {handler},
              (_, _, _) -> {
                action.run();
                return null;
              });
      signal
          .getMethod("handle", signal, handler)
          .invoke(null, signal.getConstructor(String.class).newInstance(name), proxy);
    } catch (InvocationTargetException e) {
      // The JVM keeps SIGQUIT for its thread dump, which is more useful than a third stop signal.
      LoggerFactory.getLogger(Signals.class).debug("SIG{} stays with the JVM", name);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("the runtime lacks the module jdk.unsupported", e);
    }
  }
}
