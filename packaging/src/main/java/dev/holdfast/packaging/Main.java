package dev.holdfast.packaging;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.TarImage;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ExecutionException;

/** For the scripts: {@code LAYOUTS VERSION COMMIT SOURCE BASE INSECURE tar|push TARGET ARCH...} */
public final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    Recipe recipe =
        new Recipe(Path.of(arguments[0]), arguments[4], arguments[1], arguments[2], arguments[3]);
    boolean insecure = Boolean.parseBoolean(arguments[5]);
    String target = arguments[7];
    List<String> architectures = List.of(arguments).subList(8, arguments.length);
    try {
      if (arguments[6].equals("tar")) {
        TarImage tar = TarImage.at(Path.of(target)).named("localhost/holdfast:" + recipe.version());
        recipe
            .forArchitecture(architectures.getFirst())
            .containerize(Containerizer.to(tar).setAllowInsecureRegistries(insecure));
      } else {
        System.out.println(Registry.push(recipe, target, architectures, insecure));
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
