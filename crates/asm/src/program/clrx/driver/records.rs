//! Makes the records that a kernel's configuration gives.

use gfxisa_isa::containers::AMD_KERNEL_CODE_T;
use gfxisa_object::Descriptor;
use gfxisa_object::driver::{self, Config, Part, Platform, Setting, opencl2};

use super::output::Binary;
use crate::clrx::config::{self, Builder, Usage};
use crate::grants::Reserved;
use crate::program::Program;
use crate::program::clrx::roster::Kernel;

/// From this policy on, `.sgprsnum` counts the registers that are set aside too.
const UNIFIED_COUNTS: u32 = 200;

impl Program<'_> {
    /// Adds them to `own`, but for those that the source has as data.
    pub(super) fn make_records(
        &mut self,
        binary: &Binary,
        (index, kernel): (usize, &mut Kernel),
        own: &mut driver::Kernel<'_>,
        usage: Usage,
    ) -> Result<(), String> {
        let (platform, given) = (binary.platform, kernel.makings.config.take());
        if platform.driver >= opencl2::INNER_FILES
            && [Part::Stub, Part::IsaMetadata].iter().any(|&it| own.records.contents(it).is_some())
        {
            return Err(format!(
                "from driver {} on there is no `.stub` and no `.isametadata`",
                opencl2::INNER_FILES
            ));
        }
        let is_bare = own.is_bare() && !self.driver.is_verbatim;
        let Some(mut config) = given.or_else(|| is_bare.then(Config::default)) else {
            if !self.is_catalyst()
                && !self.driver.is_verbatim
                && own.records.contents(Part::Setup).is_none()
            {
                let message = "this kernel has no `.setup` and no `.config`, so its code will be taken for its setup";
                self.site_log.warn(kernel.site, message.into());
            }
            return Ok(());
        };
        let aside = config.aside(platform);
        if let Some(count) = config
            .values
            .get_mut(&Setting::ScalarCount)
            .filter(|_| self.setup.policy >= Some(UNIFIED_COUNTS))
        {
            *count = count.saturating_sub(aside);
        }
        config.count_registers(platform, [usage.scalars, usage.vectors].map(|count| count as u32));
        let count = binary.sampler_count();
        if let Some(number) =
            config.samplers.iter().find(|&&it| !self.is_catalyst() && it as usize >= count)
        {
            return Err(format!("it uses sampler {number}, and the program has {count}"));
        }
        let context = binary.context(index, own);
        let mut records = config.records(&context)?;
        if let Some(header) = self.hsa_setup(kernel, &config, platform, usage) {
            opencl2::replace_setup(&mut records, &header, &context);
        }
        records.into_iter().for_each(|(part, bytes)| own.records.add(part, bytes));
        own.samplers = config.samplers[..].into();
        let setup = own.records.contents(Part::Setup);
        let granted = match setup.and_then(|setup| setup.read(0, AMD_KERNEL_CODE_T.bytes)) {
            Some(bytes) => Descriptor::new(&AMD_KERNEL_CODE_T, platform.target, &bytes),
            None => opencl2::setup(&config, platform),
        };
        kernel.config = None;
        self.check_kernel((index, kernel), &granted, (0, usage));
        Ok(())
    }

    /// The setup that a kernel's `.hsaconfig` gives, if it has one that is right.
    fn hsa_setup(
        &mut self,
        kernel: &Kernel,
        own: &Config,
        platform: Platform,
        usage: Usage,
    ) -> Option<Descriptor> {
        let (config, target) = (kernel.config.as_ref()?, platform.target);
        let defaults =
            config::Config::for_header([0; 3], 0, opencl2::argument_size(&own.arguments, platform));
        let builder = Builder { config, target, usage, defaults: &defaults, masks_words: true };
        let built = builder.header(&AMD_KERNEL_CODE_T, false);
        let (mut header, [scalars, vectors]) =
            built.map_err(|misfit| self.report_misfit(kernel, misfit)).ok()?;
        let reserved = Reserved {
            vcc: true,
            flat_scratch: usage.flat_scratch || header.value("user_sgpr_flat_scratch_init") != 0,
            xnack_mask: usage.xnack_mask || header.value("is_xnack_enabled") != 0,
        };
        // These drivers keep the counts where a debugger's registers would start.
        let counts =
            [("sgpr", scalars.saturating_sub(reserved.count(target).into())), ("vgpr", vectors)];
        for (file, count) in counts
            .into_iter()
            .filter(|(file, _)| !config.0.contains_key(&format!("reserved_{file}s")))
        {
            header.set(&format!("reserved_{file}_first"), count);
        }
        Some(self.finish_header(kernel, header))
    }
}
