package dev.holdfast.packaging;

import com.google.cloud.tools.jib.api.Containerizer;
import com.google.cloud.tools.jib.api.Credential;
import com.google.cloud.tools.jib.api.CredentialRetriever;
import com.google.cloud.tools.jib.api.ImageReference;
import com.google.cloud.tools.jib.api.InvalidImageReferenceException;
import com.google.cloud.tools.jib.api.RegistryImage;
import com.google.cloud.tools.jib.event.EventHandlers;
import com.google.cloud.tools.jib.frontend.CredentialRetrieverFactory;
import com.google.cloud.tools.jib.http.FailoverHttpClient;
import com.google.cloud.tools.jib.image.json.ManifestTemplate;
import com.google.cloud.tools.jib.image.json.V22ManifestListTemplate;
import com.google.cloud.tools.jib.json.JsonTemplateMapper;
import com.google.cloud.tools.jib.registry.RegistryClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Pushes one image per architecture, and the list that joins them under one tag. */
final class Registry {
  private Registry() {}

  static RegistryImage withCredentials(String name) throws InvalidImageReferenceException {
    ImageReference reference = ImageReference.parse(name);
    RegistryImage image = RegistryImage.named(reference);
    logins(reference).forEach(image::addCredentialRetriever);
    return image;
  }

  /**
   * Returns NAME:TAG@DIGEST. Jib writes such a list itself only when all architectures have the
   * same files.
   */
  static String push(Recipe recipe, String name, List<String> architectures, boolean insecure)
      throws Exception {
    ImageReference given = ImageReference.parse(name);
    String tag = name.matches(".*:[^/]+") ? given.getQualifier() : recipe.version();
    ImageReference target = given.withQualifier(tag);
    Map<String, String> digests = new LinkedHashMap<>();
    for (String architecture : architectures) {
      Containerizer to =
          Containerizer.to(
                  withCredentials(target.withQualifier(tag + "-" + architecture).toString()))
              .setAllowInsecureRegistries(insecure);
      digests.put(
          architecture,
          recipe.forArchitecture(architecture).containerize(to).getDigest().toString());
    }
    FailoverHttpClient http = new FailoverHttpClient(insecure, false, _ -> {});
    try {
      RegistryClient client = client(target, http);
      V22ManifestListTemplate list = new V22ManifestListTemplate();
      for (Map.Entry<String, String> image : digests.entrySet()) {
        ManifestTemplate manifest = client.pullManifest(image.getValue()).getManifest();
        V22ManifestListTemplate.ManifestDescriptorTemplate entry =
            new V22ManifestListTemplate.ManifestDescriptorTemplate();
        entry.setMediaType(manifest.getManifestMediaType());
        entry.setDigest(image.getValue());
        entry.setSize(JsonTemplateMapper.toByteArray(manifest).length);
        entry.setPlatform(image.getKey(), "linux");
        list.addManifest(entry);
      }
      return target + "@" + client.pushManifest(list, tag);
    } finally {
      http.shutDown();
    }
  }

  private static RegistryClient client(ImageReference target, FailoverHttpClient http)
      throws Exception {
    Optional<Credential> login = Optional.empty();
    for (CredentialRetriever retriever : logins(target)) {
      login = login.isPresent() ? login : retriever.retrieve();
    }
    RegistryClient client =
        RegistryClient.factory(
                EventHandlers.NONE, target.getRegistry(), target.getRepository(), http)
            .setCredential(login.orElse(null))
            .newRegistryClient();
    if (!client.doPushBearerAuth() && login.isPresent() && !login.get().isOAuth2RefreshToken()) {
      client.configureBasicAuth();
    }
    return client;
  }

  private static List<CredentialRetriever> logins(ImageReference reference) {
    CredentialRetrieverFactory factory = CredentialRetrieverFactory.forImage(reference, _ -> {});
    Map<String, String> variables = System.getenv();
    return Stream.of(
            Path.of(
                variables.getOrDefault(
                    "DOCKER_CONFIG", System.getProperty("user.home") + "/.docker"),
                "config.json"),
            Path.of(variables.getOrDefault("XDG_RUNTIME_DIR", "/run"), "containers/auth.json"))
        .filter(Files::exists)
        .map(factory::dockerConfig)
        .toList();
  }
}
