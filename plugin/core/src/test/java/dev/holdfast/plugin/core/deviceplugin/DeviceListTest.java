package dev.holdfast.plugin.core.deviceplugin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.holdfast.plugin.core.model.DeviceListSize;
import dev.holdfast.plugin.core.model.Devices;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class DeviceListTest {
  @Test
  void theLargestPoolFitsTheKubeletsLimit() throws IOException {
    assertThat(encodedBytes(DeviceListSize.MAX_NUMBERED))
        .isLessThanOrEqualTo(DeviceListSize.MAX_BYTES);
  }

  @Test
  void oneMoreDeviceWouldNotFit() throws IOException {
    assertThat(encodedBytes(DeviceListSize.MAX_NUMBERED + 1))
        .isGreaterThan(DeviceListSize.MAX_BYTES);
  }

  private static int encodedBytes(int devices) throws IOException {
    DeviceList list = new DeviceList(new Devices.Numbered(devices, 0));
    return DeviceList.METHOD.streamResponse(list).readAllBytes().length;
  }
}
