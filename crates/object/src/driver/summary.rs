//! Describes a binary as any container is described.

use super::{Binary, Config, Kernel, Reading, Setting};
use crate::{Container, KernelSummary};

impl Binary<'_> {
    pub(crate) fn summary(&self) -> Container {
        let platform = self.platform;
        let kernel = |kernel: &Kernel| {
            let (name, code_size) = (kernel.name.to_string(), kernel.code.bytes.len() as u64);
            let plain = KernelSummary { name, code_size, ..KernelSummary::default() };
            let Some(config) = Config::read(kernel, platform, Reading::Faithful) else {
                return plain;
            };
            KernelSummary {
                vector_registers: Some(config.get(Setting::VectorCount)),
                scalar_registers: Some(
                    config.get(Setting::ScalarCount).saturating_add(config.aside(platform)),
                ),
                lds_size: Some(config.get(Setting::LocalSize).into()),
                scratch_size: Some(config.get(Setting::ScratchSize).into()),
                required_group: Some(config.required_group.map(u64::from))
                    .filter(|&it| it != [0; 3]),
                arguments: Some(config.arguments),
                ..plain
            }
        };
        Container {
            format: platform.format,
            target: Some(platform.target),
            chip: Some(platform.chip),
            is_32_bit: platform.is_32_bit,
            driver_version: Some(platform.driver),
            kernels: self.kernels.iter().map(kernel).collect(),
        }
    }
}
