package dev.holdfast.plugin.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.model.Devices;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class DeviceListTest {
  @Test
  void theLargestPoolFitsTheKubeletsLimit() throws IOException {
    assertThat(encodedBytes(Devices.MAX_NUMBERED)).isLessThanOrEqualTo(Devices.MAX_LIST_BYTES);
  }

  @Test
  void oneMoreDeviceWouldNotFit() throws IOException {
    assertThat(encodedBytes(Devices.MAX_NUMBERED + 1)).isGreaterThan(Devices.MAX_LIST_BYTES);
  }

  private static int encodedBytes(int devices) throws IOException {
    DeviceList list = new DeviceList(new Devices.Numbered(devices, 0));
    return DeviceList.METHOD.streamResponse(list).readAllBytes().length;
  }
}
