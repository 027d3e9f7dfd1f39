//! Makes a Catalyst or OpenCL 2.0 binary of what was read.

use std::ops::Range;

use gfxisa_isa::containers::{AMD_KERNEL_CODE_T, OPENCL2_SAMPLER};
use gfxisa_object::compact::{Paged, Pile};
use gfxisa_object::driver::{
    self, Area, Blob, Kernel, Link, Part, Platform, REST, Records, Shell, catalyst, opencl2,
};
use gfxisa_object::elf::{Contents, Fixup, Referent, Section, abi};

use super::spool::Spool;
use super::{EXTRA, KERNEL_CODE, KERNEL_RECORD, Makings, Scope};
use crate::clrx::config::Usage;
use crate::clrx::driver::RELOCATION_FILL;
use crate::program::Program;
use crate::program::references::{Reference, Subject, storing};
use crate::program::sections::Sections;
use crate::text::Site;

pub type Binary = driver::Binary<'static, Spool>;

/// The start and the end of a kernel's part of `.text`, which starts with its setup, and the registers that its code writes.
type Share = ([u64; 2], Usage);

const SETUP: u64 = AMD_KERNEL_CODE_T.bytes as u64;

/// Takes the links that were [attached](Program::attach_links) to a section, in order.
fn take_links(section: &mut Section) -> Pile<Link> {
    let fixups = std::mem::take(&mut section.fixups);
    let mut links = Pile::in_file(fixups.scratch());
    links.extend(fixups.drain().filter_map(|Fixup { offset, kind, referent, addend, .. }| {
        let Referent::Section(area) = referent else { return None };
        Some(Link { offset, kind, area: Area::ALL[area], addend })
    }));
    links.sort_by_key(|link| link.offset);
    links
}

fn indices_within(links: &Pile<Link>, offsets: Range<u64>) -> Range<usize> {
    let before = |offset: u64| links.partition_point(|it| it.offset < offset);
    before(offsets.start)..before(offsets.end)
}

impl Program<'_> {
    /// What concerns no one statement is reported at `start`.
    pub(in crate::program) fn driver_binary(&mut self, start: &Site) -> Contents {
        let site = self.records.first().map_or(start, |record| &record.site).clone();
        let binary = self.binary(start);
        self.report_logged();
        match binary {
            Err(message) => self.report_at(start, message),
            Ok(_) if self.reports.has_errors() => {}
            Ok(binary) => {
                // Writing takes the memory of what was read.
                (self.kernels, self.driver, self.sections) =
                    (Default::default(), Default::default(), Sections::new(None));
                return self.deliver(binary.write(self.options.scratch.as_ref()), start, site);
            }
        }
        Contents::default()
    }

    /// Words for something in the source that OpenCL 2.0 keeps in an inner file.
    fn inner_part(&self) -> Option<String> {
        let data = (!self.driver.areas.is_empty()).then(|| "global data or a sampler".into());
        let name = || self.driver.extras.first_name(Scope::Inner);
        let section = data.or_else(|| name().map(|name| format!("the inner section {name:?}")));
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

    fn binary(&mut self, start: &Site) -> Result<Binary, String> {
        let mut binary = Binary::new(self.platform()?, Spool::new(self.options.scratch.clone()));
        binary.options = std::mem::take(&mut self.driver.options);
        binary.maker = self
            .driver
            .maker
            .take()
            .filter(|_| !self.is_catalyst() || self.setup.driver_version.is_none());
        binary.revision = self.kernels.version;
        self.attach_links()?;
        self.distribute(&mut binary);
        let links = take_links(self.sections.edit(0));
        let shares = match self.driver.has_hsa_layout {
            true => self.divide_code(&mut binary, &links)?,
            false if self.sections.code().contents().is_empty() => Paged::default(),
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
        if !self.site_log.has_errors() {
            self.finish_kernels(&mut binary, &shares, &links);
        }
        for (scope, first) in std::mem::take(&mut self.driver.frames).into_iter().rev() {
            let usual = match scope {
                _ if self.is_catalyst() => catalyst::header(binary.platform, scope != Scope::Main),
                Scope::Main => opencl2::header(binary.platform),
                _ => opencl2::INNER_HEADER,
            };
            let records = self.records.split_off(first.min(self.records.len()));
            let frame = Box::new(self.frame(&records, usual));
            match scope {
                Scope::Main => binary.main.frame = Some(frame),
                Scope::Inner => binary.inner.frame = Some(frame),
                Scope::Kernel(index) => _ = binary.kernels.frames.insert(index, frame),
            }
        }
        if let Some(stray) = self.records.first() {
            self.report_at(&stray.site.clone(), "a layout starts with `.elf_file`");
        }
        Ok(binary)
    }

    /// Gives `binary` its kernels. There are `shares`, with `links`, if all code lies in `.text`.
    fn finish_kernels(&mut self, binary: &mut Binary, shares: &Paged<Share>, links: &Pile<Link>) {
        for index in 0..self.kernels.count() {
            let (mut described, share) = (self.kernels.finished(index), shares.get(index));
            let mut kernel = self.given_kernel(
                index,
                &described.makings,
                share.map(|([start, end], _)| start..end),
            );
            if let Some(([start, end], _)) = share {
                let own = links.range(indices_within(links, start + SETUP..end));
                kernel.code.links = Pile::in_file(links.scratch());
                kernel
                    .code
                    .links
                    .extend(own.map(|it| Link { offset: it.offset - start - SETUP, ..it }));
            }
            let usage =
                share.map_or_else(|| Usage::of(self.isa, kernel.code.contents()), |it| it.1);
            if let Err(cause) =
                self.make_records(binary, (index, &mut described), &mut kernel, usage)
            {
                self.site_log
                    .refuse(described.site, format!("this kernel cannot be built: {cause}"));
            }
            binary.kernels.push(&kernel);
        }
    }

    /// Takes a kernel's code, and the records that the source has as data, out of the sections.
    fn given_kernel(
        &mut self,
        index: usize,
        makings: &Makings,
        share: Option<Range<u64>>,
    ) -> Kernel<'static> {
        let mut take = |section: u32| self.sections.take(section);
        let (mut records, mut notes) = (Records::default(), Section::default());
        makings.records.iter().for_each(|(&part, &it)| records.add_blob(part, take(it).into()));
        for (kind, note) in makings.notes.iter().map(|&(kind, section)| (kind, take(section))) {
            let header = catalyst::note_header(kind, note.contents().size());
            for bytes in [header[..].into(), note.contents()] {
                notes.gather(bytes, self.options.scratch.as_ref());
            }
        }
        if !makings.notes.is_empty() {
            records.add_blob(Part::Notes, notes.into());
        }
        let mut code = makings.code.map(take).unwrap_or_default();
        let extras = self.driver.extras.take(Scope::Kernel(index), &mut self.sections);
        if let Some(Range { start, end }) = share {
            let text = self.sections.code().contents();
            code.extend_from(text, start + SETUP..end);
            if makings.config.is_none() {
                let setup = text.read(start, SETUP as usize).unwrap_or_default();
                records.add(Part::Setup, setup.into_owned());
            }
        }
        Kernel {
            name: self.kernels.names.name(index).into(),
            records,
            code: Blob { links: take_links(&mut code), ..code.into() },
            samplers: makings.samplers[..].into(),
            shell: Shell { extras, frame: None },
        }
    }

    /// Makes each relocation a fixup of its section, whose referent is the index of its area.
    /// Distances within a section are filled in here.
    fn attach_links(&mut self) -> Result<(), String> {
        // In the code, the driver will replace this.
        let fill = self.driver.fill.unwrap_or(if self.is_clrx() { RELOCATION_FILL } else { 0 });
        for (reference, due) in storing(std::mem::take(&mut self.references)) {
            let Reference { section, offset, kind, subject, mut addend, is_explicit } = reference;
            due.iter().for_each(|scratch| self.sections.store_fixups(scratch));
            let target = match subject {
                Subject::Section(target, _) => Some(target),
                Subject::Symbol(symbol) => {
                    let name = &*self.symbols.all.names.name(symbol as usize);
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
                ![EXTRA, KERNEL_RECORD].contains(&self.sections.get(section).name.as_str());
            match self.driver.areas.iter().find(|(_, own)| Some(**own) == target) {
                _ if target == Some(section) && kind.is_relative() && !is_explicit => {
                    let mut bytes = vec![0; kind.size()];
                    kind.apply(&mut bytes, 0, offset, addend as u64)?;
                    self.sections.edit(section).overwrite(offset, &bytes);
                }
                Some((&area, _)) if is_loaded && !self.is_catalyst() => {
                    let (holder, referent) = (self.sections.edit(section), Referent::Section(area as usize));
                    holder.fixups.push(Fixup { offset, kind, referent, addend, for_loader: true });
                    if fill != 0 && (section == 0 || holder.name == KERNEL_CODE) {
                        holder.overwrite(offset, &fill.to_le_bytes());
                    }
                }
                _ if self.is_catalyst() => return Err("a Catalyst binary has no relocations, so it can hold no address".into()),
                _ => return Err("the driver fills in only addresses of global data, and only in code and such data".into()),
            }
        }
        Ok(())
    }

    /// Moves the sections that belong to no kernel to their places in `binary`.
    fn distribute(&mut self, binary: &mut Binary) {
        for (area, number) in std::mem::take(&mut self.driver.areas) {
            let mut section = self.sections.take(number);
            let links = take_links(&mut section);
            if section.size() > 0 || !self.is_clrx() {
                let alignment = if area == Area::Zeros { section.alignment } else { 0 };
                binary.areas.insert(area, Blob { alignment, links, ..section.into() });
            }
        }
        self.driver.extras.sort();
        binary.main.extras = self.driver.extras.take(Scope::Main, &mut self.sections);
        binary.inner.extras = self.driver.extras.take(Scope::Inner, &mut self.sections);
    }

    /// Gives each kernel its part of `.text`, which reaches to the next kernel.
    fn divide_code(
        &mut self,
        binary: &mut Binary,
        links: &Pile<Link>,
    ) -> Result<Paged<Share>, String> {
        let found = self.survey_kernels(AMD_KERNEL_CODE_T.bytes).unwrap_or_default();
        let (text, alignment) = (self.sections.code().contents(), self.entry_alignment());
        let scratch = self.options.scratch.as_ref();
        let starts = found.iter().map(|it| it.0 as u64).chain([text.size()]);
        let (mut starts, mut shares) =
            (Paged::<u64>::gathered(scratch, starts), Paged::<Share>::new(scratch));
        starts.sort_by_key(|start| start);
        let mut linked = 0;
        for (index, (start, usage)) in found.iter().map(|it| (it.0 as u64, it.1)).enumerate() {
            let (entry, end) =
                (start + SETUP, starts.at(starts.partition_point(|it| it < start) + 1));
            if !start.is_multiple_of(alignment) || end < entry {
                return Err(format!(
                    "{:?} must start at a multiple of {alignment} bytes, with room for its setup",
                    self.kernels.names.name(index)
                ));
            }
            linked += indices_within(links, entry..end).len();
            shares.push(([start, end], usage));
        }
        let order = shares.iter().map(|([start, _], _)| start).zip(0..);
        binary.kernels.order = Paged::gathered(scratch, order);
        binary.kernels.order.sort_by_key(|(start, _)| start);
        if !shares.is_empty() && links.len() > linked {
            return Err("an address of global data stands outside the kernels' code".into());
        }
        let mut before =
            Section::new(&format!("{}{REST}", opencl2::CODE), abi::SHT_PROGBITS, abi::SHF_ALLOC);
        before.extend_from(text, 0..starts.at(0));
        binary.inner.extras.extend((starts.at(0) > 0).then_some(before));
        Ok(shares)
    }

    /// In the dialect, samplers without a `.samplerreloc` take the end of the constants.
    fn place_samplers(&mut self, binary: &mut Binary, start: &Site) {
        let size_of = |area: Area| binary.areas.get(&area).map_or(0, |it| it.contents().size());
        let (size, room) = (OPENCL2_SAMPLER.bytes as u64, size_of(Area::Constants));
        let (count, mut places) =
            (size_of(Area::Samplers) / size, std::mem::take(&mut self.driver.sampler_places));
        if places.is_empty() && self.is_clrx() {
            let first = (room / size).saturating_sub(count);
            let start = self.site_log.add(start.clone());
            places.extend((0..count).map(|number| (start, (first + number) * size, number as u32)));
        }
        for (site, offset, number) in places.iter() {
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
                None => self.site_log.refuse(
                    site,
                    format!(
                        "sampler {number} needs a `.sampler`, and {size} bytes in `.globaldata`"
                    ),
                ),
            }
        }
        binary.areas.values_mut().for_each(|area| area.links.sort_by_key(|link| link.offset));
    }
}
