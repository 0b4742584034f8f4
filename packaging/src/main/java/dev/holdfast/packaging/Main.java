package dev.holdfast.packaging;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.TarImage;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;

/**
 * Called by scripts/build: {@code LAYOUTS BASE VERSION INSECURE tar|push TARGET ARCHITECTURE...}
 */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    Recipe recipe = new Recipe(Path.of(arguments[0]), arguments[1], arguments[2]);
    boolean insecure = Boolean.parseBoolean(arguments[3]);
    String target = arguments[5];
    List<String> architectures = List.of(arguments).subList(6, arguments.length);
    try {
      if (arguments[4].equals("tar")) {
        TarImage tar = TarImage.at(Path.of(target)).named("localhost/holdfast:" + recipe.version());
        recipe
            .forArchitecture(architectures.getFirst())
            .containerize(Containerizer.to(tar).setAllowInsecureRegistries(insecure));
      } else {
        System.out.println("Pushed " + Registry.push(recipe, target, architectures, insecure));
      }
    } catch (Exception e) {
      System.err.println(
          "error: cannot write the image "
              + target
              + ": "
              + (e instanceof ExecutionException ? e.getCause() : e));
      System.exit(1);
    }
  }
}
