//! Makes a Catalyst or OpenCL 2.0 binary of what was read.

use foldhash::HashMap;
use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, OPENCL2_SAMPLER};
use gfxisa_object::Descriptor;
use gfxisa_object::compact::Pile;
use gfxisa_object::driver::{
    Area, Binary, Blob, Config, Kernel, Link, Part, Platform, REST, Setting, Shell, catalyst,
    opencl2,
};
use gfxisa_object::elf::{Contents, Section, abi};

use super::{Purpose, Scope};
use crate::clrx::config::{self, Builder, Usage};
use crate::clrx::driver::RELOCATION_FILL;
use crate::grants::Reserved;
use crate::program::Program;
use crate::program::references::{Reference, Subject, storing};
use crate::program::sections::Sections;
use crate::text::Site;

/// From this policy on, `.sgprsnum` counts the registers that are set aside too.
const UNIFIED_COUNTS: u32 = 200;

fn shell<'b>(binary: &'b mut Binary<'_>, scope: Scope) -> &'b mut Shell {
    match scope {
        Scope::Main => &mut binary.main,
        Scope::Inner => &mut binary.inner,
        Scope::Kernel(index) => &mut binary.kernels[index].shell,
    }
}

impl Program<'_> {
    /// What concerns no one statement is reported at `start`.
    pub(in crate::program) fn driver_binary(&mut self, start: &Site) -> Contents {
        let site = self.records.first().map_or(start, |record| &record.site).clone();
        match self.binary(start) {
            Err(message) => self.report_at(start, message),
            Ok(_) if self.reports.has_errors() => {}
            Ok(binary) => {
                // Writing takes the memory of what was read.
                (self.kernels, self.driver, self.sections) =
                    (Default::default(), Default::default(), Sections::new());
                return self.deliver(binary.write(self.options.scratch.as_ref()), start, site);
            }
        }
        Contents::default()
    }

    /// Words for the first thing in the source that OpenCL 2.0 keeps in an inner file.
    fn inner_part(&self) -> Option<String> {
        let section = self.driver.sections.keys().find_map(|purpose| match purpose {
            Purpose::Area(_) => Some("global data or a sampler".into()),
            Purpose::Extra(Scope::Inner, name) => Some(format!("the inner section {name:?}")),
            _ => None,
        });
        section.or_else(|| self.driver.has_hsa_layout.then(|| "`.hsalayout`".into()))
    }

    /// Without a version, the driver is the first that can take the source.
    fn platform(&self) -> Result<Platform, String> {
        let (format, stated) = (self.binary_format(), self.setup.driver_version);
        let inner_part = self.inner_part().filter(|_| !self.is_catalyst());
        let least = match &self.driver.maker {
            Some(maker) if self.is_catalyst() => catalyst::driver_in(maker),
            // CLRX asks the installed driver, and takes 0 where there is none.
            None if self.is_catalyst() && self.is_clrx() => 0,
            None if self.is_catalyst() => catalyst::USUAL_DRIVER,
            _ if inner_part.is_some() => opencl2::INNER_FILES,
            _ => opencl2::FIRST_DRIVER,
        };
        let chip = self.device().map_or("", |device| device.name);
        let title = if self.is_catalyst() { "Catalyst" } else { "OpenCL 2.0" };
        let unknown =
            || format!("no driver has {title} binaries for {} ({chip})", self.isa.target());
        let platform = Platform::new(format, chip, !self.setup.is_64bit, stated.unwrap_or(least))
            .ok_or_else(unknown)?;
        let has_own_header = self.driver.frames.iter().any(|&(scope, _)| scope == Scope::Main);
        match (platform.first_driver().ok_or_else(unknown)?, stated) {
            (_, Some(stated))
                if let Some(part) = inner_part
                    && stated < least =>
            {
                Err(format!("{part} needs `.driver_version {least}` or later"))
            }
            (first, Some(stated)) if first != stated && !has_own_header => Err(format!(
                "driver {stated} does not know {chip}: that needs `.driver_version {first}` or later"
            )),
            (first, _) => {
                let driver = stated.or(platform.first_clear_driver()).unwrap_or(first);
                Ok(Platform { driver, ..platform })
            }
        }
    }

    fn binary(&mut self, start: &Site) -> Result<Binary<'static>, String> {
        let mut binary = Binary::new(self.platform()?);
        binary.options = std::mem::take(&mut self.driver.options);
        binary.maker = self
            .driver
            .maker
            .take()
            .filter(|_| !self.is_catalyst() || self.setup.driver_version.is_none());
        binary.revision = self.kernels.version;
        binary.kernels = self
            .kernels
            .all
            .keys()
            .map(|name| Kernel { name: name.clone(), ..Kernel::default() })
            .collect();
        let mut links = self.links()?;
        self.fill_links(&links);
        let shared = links.remove(&0).unwrap_or_default();
        self.distribute(&mut binary, links);
        let usages = match self.driver.has_hsa_layout {
            true => self.divide_code(&mut binary, &shared)?,
            false if self.sections.all[0].contents().is_empty() => binary
                .kernels
                .iter()
                .map(|kernel| Usage::of(self.isa, kernel.code.contents()))
                .collect(),
            false => return Err(
                "some code or data belongs to no kernel: put it after `.kernel` or `.globaldata`"
                    .into(),
            ),
        };
        self.place_samplers(&mut binary, start);
        let padding = if self.driver.is_verbatim { 0 } else { binary.missing_padding() };
        binary
            .areas
            .entry(Area::Constants)
            .and_modify(|it| it.bytes.to_mut().extend(vec![0; padding]));
        for (index, usage) in usages.into_iter().enumerate() {
            if let Err(cause) = self.make_records(&mut binary, index, usage) {
                self.report_at(
                    &self.kernels.all[index].site.clone(),
                    format!("this kernel cannot be built: {cause}"),
                );
            }
        }
        for (scope, first) in std::mem::take(&mut self.driver.frames).into_iter().rev() {
            let usual = match scope {
                _ if self.is_catalyst() => catalyst::header(binary.platform, scope != Scope::Main),
                Scope::Main => opencl2::header(binary.platform),
                _ => opencl2::INNER_HEADER,
            };
            let records = self.records.split_off(first.min(self.records.len()));
            shell(&mut binary, scope).frame = Some(self.frame(records, usual).into());
        }
        if let Some(stray) = self.records.first() {
            self.report_at(&stray.site.clone(), "a layout starts with `.elf_file`");
        }
        Ok(binary)
    }

    /// The relocations in each section. Distances within a section are filled in here.
    fn links(&mut self) -> Result<HashMap<u32, Pile<Link>>, String> {
        let mut links: HashMap<u32, Pile<Link>> = HashMap::default();
        let purposes: HashMap<u32, &Purpose> =
            self.driver.sections.iter().map(|(purpose, &it)| (it, purpose)).collect();
        for (reference, due) in storing(std::mem::take(&mut self.references)) {
            let Reference { section, offset, kind, subject, mut addend, is_explicit } = reference;
            due.iter().for_each(|scratch| links.values_mut().for_each(|it| it.store(scratch)));
            let target = match subject {
                Subject::Section(target, _) => Some(target),
                Subject::Symbol(symbol) => {
                    let name = self.symbols.all.names.name(symbol as usize);
                    let value = self.final_value(name).filter(|value| value.section().is_some());
                    let value = value.ok_or_else(|| {
                        format!("`{}` is no label of this source", name.escape_debug())
                    })?;
                    addend = addend.wrapping_add(value.number);
                    value.section()
                }
                Subject::Nothing => None,
            };
            let is_loaded =
                matches!(purposes.get(&section), None | Some(Purpose::Area(_) | Purpose::Code(_)));
            match target.and_then(|target| purposes.get(&target)) {
                _ if target == Some(section) && kind.is_relative() && !is_explicit => {
                    let mut bytes = vec![0; kind.size()];
                    kind.apply(&mut bytes, 0, offset, addend as u64)?;
                    self.sections.all[section as usize].overwrite(offset, &bytes);
                }
                Some(&&Purpose::Area(area)) if is_loaded && !self.is_catalyst() => {
                    links.entry(section).or_default().push(Link { offset, kind, area, addend });
                }
                _ if self.is_catalyst() => return Err("a Catalyst binary has no relocations, so it can hold no address".into()),
                _ => return Err("the driver fills in only addresses of global data, and only in code and such data".into()),
            }
        }
        links.values_mut().for_each(|links| links.sort_by_key(|link| link.offset));
        Ok(links)
    }

    /// Puts what the driver will replace in the places of the code's relocations.
    fn fill_links(&mut self, links: &HashMap<u32, Pile<Link>>) {
        let fill = self.driver.fill.unwrap_or(if self.is_clrx() { RELOCATION_FILL } else { 0 });
        let own = self.driver.sections.iter().filter(|(it, _)| matches!(it, Purpose::Code(_)));
        for section in own.map(|(_, &section)| section).chain([0]).filter(|_| fill != 0) {
            for link in links.get(&section).into_iter().flat_map(Pile::iter) {
                self.sections.all[section as usize].overwrite(link.offset, &fill.to_le_bytes());
            }
        }
    }

    /// Moves each section's bytes to their place in `binary`.
    fn distribute(&mut self, binary: &mut Binary, mut links: HashMap<u32, Pile<Link>>) {
        let mut notes: HashMap<usize, Section> = HashMap::default();
        for (purpose, number) in std::mem::take(&mut self.driver.sections) {
            let section = std::mem::take(&mut self.sections.all[number as usize]);
            let links = links.remove(&number).unwrap_or_default();
            match purpose {
                Purpose::Area(_) if section.size() == 0 && self.is_clrx() => {}
                Purpose::Area(area) => {
                    let alignment = if area == Area::Zeros { section.alignment } else { 0 };
                    binary.areas.insert(area, Blob { alignment, links, ..section.into() });
                }
                Purpose::Code(kernel) => {
                    binary.kernels[kernel].code = Blob { links, ..section.into() }
                }
                Purpose::Record(kernel, part) => {
                    binary.kernels[kernel].records.add_section(part, section)
                }
                Purpose::Note(kernel, kind, _) => {
                    let all = notes.entry(kernel).or_default();
                    all.bytes.extend(catalyst::note_header(kind, section.contents().size()));
                    all.extend(section.contents());
                }
                Purpose::Extra(scope, name) => {
                    shell(binary, scope).extras.push(Section { name: name.into(), ..section });
                }
            }
        }
        for (kernel, all) in notes {
            binary.kernels[kernel].records.add_section(Part::Notes, all);
        }
    }

    /// Gives each kernel its part of `.text`, which reaches to the next kernel.
    fn divide_code(
        &mut self,
        binary: &mut Binary,
        links: &Pile<Link>,
    ) -> Result<Vec<Usage>, String> {
        let found = self.survey_kernels(AMD_KERNEL_CODE_T.bytes).unwrap_or_default();
        let (text, alignment) = (self.sections.all[0].contents(), self.entry_alignment() as usize);
        let mut starts: Vec<usize> =
            found.iter().map(|it| it.0).chain([text.size() as usize]).collect();
        starts.sort_unstable();
        for (kernel, &(start, _)) in binary.kernels.iter_mut().zip(&found) {
            let (entry, end) = (
                start + AMD_KERNEL_CODE_T.bytes,
                starts[starts.partition_point(|&it| it < start) + 1],
            );
            if !start.is_multiple_of(alignment) || end < entry {
                return Err(format!(
                    "{:?} must start at a multiple of {alignment} bytes, with room for its setup",
                    kernel.name
                ));
            }
            let before = |offset: usize| links.partition_point(|it| it.offset < offset as u64);
            let own = links.range(before(entry)..before(end));
            let (scratch, mut links) = (links.scratch(), Pile::in_file(links.scratch()));
            links.extend(own.map(|it| Link { offset: it.offset - entry as u64, ..it }));
            scratch.iter().for_each(|scratch| links.store(scratch));
            let mut code = Section::default();
            code.extend_from(text, entry as u64..end as u64);
            (kernel.code, kernel.rank) = (Blob { links, ..code.into() }, start as u64);
            if !self
                .driver
                .configs
                .contains_key(&self.kernels.all.get_index_of(&kernel.name).unwrap_or(0))
            {
                let setup = text.read(start as u64, entry - start).unwrap_or_default();
                kernel.records.add(Part::Setup, setup.into_owned());
            }
        }
        if !found.is_empty()
            && links.len() > binary.kernels.iter().map(|kernel| kernel.code.links.len()).sum()
        {
            return Err("an address of global data stands outside the kernels' code".into());
        }
        let mut before =
            Section::new(&format!("{}{REST}", opencl2::CODE), abi::SHT_PROGBITS, abi::SHF_ALLOC);
        before.extend_from(text, 0..starts[0] as u64);
        binary.inner.extras.extend((starts[0] > 0).then_some(before));
        Ok(found.into_iter().map(|it| it.1).collect())
    }

    /// In the dialect, samplers without a `.samplerreloc` take the end of the constants.
    fn place_samplers(&mut self, binary: &mut Binary, start: &Site) {
        let size_of = |area: Area| binary.areas.get(&area).map_or(0, |it| it.contents().size());
        let (size, room) = (OPENCL2_SAMPLER.bytes as u64, size_of(Area::Constants));
        let (count, mut places) =
            (size_of(Area::Samplers) / size, std::mem::take(&mut self.driver.sampler_places));
        if places.is_empty() && self.is_clrx() {
            let first = (room / size).saturating_sub(count);
            places.extend(
                (0..count).map(|number| (start.clone(), (first + number) * size, number as u32)),
            );
        }
        for (site, offset, number) in places {
            // A listing may give back what its file had, right or wrong.
            let fits =
                !self.is_clrx() || u64::from(number) < count && offset.saturating_add(size) <= room;
            match binary.areas.get_mut(&Area::Constants).filter(|_| fits && offset < room) {
                Some(Blob { links, .. }) => {
                    let addend = (u64::from(number) * size) as i64;
                    links.push(Link {
                        offset,
                        kind: opencl2::SAMPLER,
                        area: Area::Samplers,
                        addend,
                    });
                }
                None => self.report_at(
                    &site,
                    format!(
                        "sampler {number} needs a `.sampler`, and {size} bytes in `.globaldata`"
                    ),
                ),
            }
        }
        binary.areas.values_mut().for_each(|area| area.links.sort_by_key(|link| link.offset));
    }

    /// Adds the records that a kernel's configuration gives, but for those that the source has as data.
    fn make_records(
        &mut self,
        binary: &mut Binary,
        index: usize,
        usage: Usage,
    ) -> Result<(), String> {
        let (platform, kernel) = (binary.platform, &mut binary.kernels[index]);
        if platform.driver >= opencl2::INNER_FILES
            && [Part::Stub, Part::IsaMetadata]
                .iter()
                .any(|&it| kernel.records.contents(it).is_some())
        {
            return Err(format!(
                "from driver {} on there is no `.stub` and no `.isametadata`",
                opencl2::INNER_FILES
            ));
        }
        let is_bare = kernel.is_bare() && !self.driver.is_verbatim;
        let Some(mut config) =
            self.driver.configs.remove(&index).or_else(|| is_bare.then(Config::default))
        else {
            kernel.samplers = self.driver.samplers.remove(&index).unwrap_or_default();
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
        kernel.samplers.clone_from(&config.samplers);
        let count = binary.sampler_count();
        if let Some(number) =
            config.samplers.iter().find(|&&it| !self.is_catalyst() && it as usize >= count)
        {
            return Err(format!("it uses sampler {number}, and the program has {count}"));
        }
        let mut records = config.records(&binary.context(index))?;
        if let Some(header) = self.hsa_setup(index, &config, platform, usage) {
            opencl2::replace_setup(&mut records, &header, &binary.context(index));
        }
        let own = &mut binary.kernels[index].records;
        let setup = own.contents(Part::Setup).or(records.get(&Part::Setup).map(|it| it[..].into()));
        let granted = match setup.and_then(|setup| setup.read(0, AMD_KERNEL_CODE_T.bytes)) {
            Some(bytes) => Descriptor::new(&AMD_KERNEL_CODE_T, platform.target, &bytes),
            None => opencl2::setup(&config, platform),
        };
        self.check_kernel(index, &granted, (0, usage));
        self.driver.made += records.values().map(Vec::len).sum::<usize>();
        let is_much = self.driver.made > self.limits.most_held;
        own.add_made(records, self.options.scratch.as_ref().filter(|_| is_much));
        Ok(())
    }

    /// The setup that a kernel's `.hsaconfig` gives, if it has one that is right.
    fn hsa_setup(
        &mut self,
        index: usize,
        own: &Config,
        platform: Platform,
        usage: Usage,
    ) -> Option<Descriptor> {
        let (config, target) = (self.kernels.all[index].config.take()?, platform.target);
        let defaults =
            config::Config::for_header([0; 3], 0, opencl2::argument_size(&own.arguments, platform));
        let builder =
            Builder { config: &config, target, usage, defaults: &defaults, masks_words: true };
        let built = builder.header(&AMD_KERNEL_CODE_T, false);
        let (mut header, [scalars, vectors]) =
            built.map_err(|misfit| self.report_misfit(index, misfit)).ok()?;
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
        Some(self.finish_header(index, header))
    }
}
