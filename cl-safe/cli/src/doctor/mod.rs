//! `doctor`: why there is no device. No library's code runs in this process, so none can end it.

mod child;
mod icd;
mod probe;

use std::env;
use std::io::{Result, Write};
use std::time::Duration;

use cl_safe::raw::Printable;

pub(crate) use probe::Probe;

use child::Prober;
use icd::Icd;
use probe::Listed;

/// The starts of the names of variables that choose or hide libraries, drivers and devices.
const VARIABLES: [&str; 14] = [
    "CL_DEVICE",
    "CL_TRACE",
    "CUDA_VISIBLE_DEVICES",
    "DYLD_",
    "GPU_DEVICE_ORDINAL",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "NVIDIA_VISIBLE_DEVICES",
    "OCL_ICD_",
    "OPENCL_",
    "POCL_",
    "ROCR_VISIBLE_DEVICES",
    "RUSTICL_",
    "ZE_AFFINITY_MASK",
];

const WHAT_TO_INSTALL: &str = if cfg!(windows) {
    "Install the driver of your GPU, or Intel's CPU Runtime for OpenCL; OpenCL comes with either."
} else if cfg!(target_vendor = "apple") {
    "OpenCL is part of macOS. Without it, install Homebrew's opencl-icd-loader and pocl."
} else {
    "OpenCL needs a driver. On Debian, `apt install` one of these:
  any CPU      pocl-opencl-icd
  NVIDIA GPU   nvidia-opencl-icd
  Intel GPU    intel-opencl-icd
  AMD GPU      mesa-opencl-icd, or AMD's ROCm
A GPU's driver also needs its device in /dev, which may take membership of the group `render`."
};

/// What to do when no device works.
fn advice(has_library: bool) -> String {
    let is_empty = icd::registered().map_or(true, |drivers| drivers.is_empty());
    match icd::chosen_by() {
        Some(variable) if has_library && is_empty => format!(
            "{variable} has the loader look only in {}, which registers no driver. \
 Correct it, or unset it.\n{WHAT_TO_INSTALL}",
            Printable(&icd::place().to_string_lossy())
        ),
        _ if has_library || cfg!(any(windows, target_vendor = "apple")) => {
            WHAT_TO_INSTALL.to_owned()
        }
        _ => format!(
            "The loader is missing; Debian has it in ocl-icd-libopencl1.\n{WHAT_TO_INSTALL}"
        ),
    }
}

/// Writes the report. Gives whether there are devices, and all of them work.
pub(crate) fn examine(out: &mut dyn Write, timeout: Duration) -> Result<bool> {
    Doctor { out, prober: Prober { timeout, vendors: None }, working: 0, failing: 0 }.examine()
}

struct Doctor<'a> {
    out: &'a mut dyn Write,
    prober: Prober<'a>,
    working: usize,
    /// Failures that a program would meet. A driver that the loader passes over is not one.
    failing: usize,
}

impl Doctor<'_> {
    fn examine(mut self) -> Result<bool> {
        self.variables()?;
        let has_library = self.library()?;
        let sound = self.drivers(has_library)?;
        if has_library {
            self.devices(&sound)?;
        }
        let verdict = match (self.working, self.failing) {
            (0, _) => format!("No device works. {}", advice(has_library)),
            (_, 0) => "OpenCL works.".to_owned(),
            _ => "OpenCL works in part; see what has FAILED above.".to_owned(),
        };
        writeln!(self.out, "\n{verdict}")?;
        Ok(self.working > 0 && self.failing == 0)
    }

    fn variables(&mut self) -> Result<()> {
        writeln!(self.out, "Variables")?;
        let mut set: Vec<_> = env::vars_os()
            .map(|(name, value)| format!("{}={}", name.display(), value.display()))
            .filter(|line| VARIABLES.iter().any(|start| line.starts_with(start)))
            .collect();
        set.sort();
        if set.is_empty() {
            set.push("none that bear on OpenCL".to_owned());
        }
        set.iter().try_for_each(|line| writeln!(self.out, "  {}", Printable(line)))
    }

    fn library(&mut self) -> Result<bool> {
        writeln!(self.out, "\nLibrary")?;
        let file = self.prober.ask::<String>(&["library"]);
        self.finding("", &file.map(|file| format!("loaded {file}")))
    }

    /// Tries each registered driver alone, and gives those that pass.
    fn drivers(&mut self, has_library: bool) -> Result<Vec<Icd>> {
        let place = icd::place();
        writeln!(self.out, "\nDrivers")?;
        // Such a library has platforms even when no driver is registered.
        let is_direct = has_library && self.list_only(&[]).is_ok_and(|all| !all.is_empty());
        if is_direct || cfg!(windows) {
            writeln!(self.out, "  this library takes no drivers from ICD files")?;
            return Ok(Vec::new());
        }
        let mut icds = match icd::registered() {
            Ok(icds) if !icds.is_empty() => icds,
            none => {
                let why = none.map_or_else(|error| error.to_string(), |_| "no ICD file".to_owned());
                self.finding(&format!("{}: ", place.display()), &Err(why))?;
                Vec::new()
            }
        };
        icds.extend(icd::named());
        let mut sound = Vec::new();
        for icd in icds {
            let outcome = self.try_driver(&icd, has_library);
            if self.finding(&format!("{}: ", icd.origin), &outcome)? {
                sound.push(icd);
            }
        }
        Ok(sound)
    }

    fn try_driver(&self, icd: &Icd, has_loader: bool) -> Outcome {
        let (library, is_untidy) = icd.library()?;
        let about = |text: String| format!("{library} {text}");
        self.prober.ask::<()>(&["driver", "--", &library]).map_err(about)?;
        if !has_loader {
            return Ok(format!("{library} loads"));
        }
        let platforms = self.list_only(&[icd]).map_err(about)?;
        match Vec::from_iter(platforms.into_iter().map(|listed| listed.platform)).join(", ") {
            names if !names.is_empty() => Ok(format!("{library} loads, and offers {names}")),
            _ if is_untidy => Err(format!(
                "{library} loads, but the loader takes the file's spaces, CR or BOM for part of that name"
            )),
            _ => Err(format!("{library} loads, but offers no platform; is its hardware there?")),
        }
    }

    fn list_only(&self, icds: &[&Icd]) -> std::result::Result<Vec<Listed>, String> {
        let folder =
            icd::folder_of(icds).map_err(|error| format!("could not be tried: {error}"))?;
        Prober { vendors: Some(folder.path()), ..self.prober }.ask(&["platforms"])
    }

    fn devices(&mut self, sound: &[Icd]) -> Result<()> {
        writeln!(self.out, "\nDevices")?;
        if self.run_kernels(self.prober)? {
            if self.working > 0 {
                let best = self.prober.ask::<String>(&["best"]);
                self.vital("a program's choice: ", &best)?;
            }
        } else if !sound.is_empty() {
            writeln!(self.out, "\nDevices, once the drivers that have FAILED are removed")?;
            let folder = icd::folder_of(&Vec::from_iter(sound))?;
            self.run_kernels(Prober { vendors: Some(folder.path()), ..self.prober })?;
        }
        Ok(())
    }

    /// Gives whether the platforms could be listed.
    fn run_kernels(&mut self, prober: Prober) -> Result<bool> {
        let platforms = match prober.ask::<Vec<Listed>>(&["platforms"]) {
            Ok(platforms) => platforms,
            Err(why) => return self.vital("listing the platforms: ", &Err(why)),
        };
        if platforms.is_empty() {
            self.vital("", &Err("there is no platform".to_owned()))?;
        }
        for (at, Listed { platform, devices }) in platforms.iter().enumerate() {
            let count = match devices.as_deref() {
                Ok([]) => Err("no device".to_owned()),
                Ok([_]) => Ok("1 device".to_owned()),
                Ok(devices) => Ok(format!("{} devices", devices.len())),
                Err(why) => Err(why.clone()),
            };
            self.finding(&format!("{at} {platform}: "), &count)?;
            for (index, device) in devices.iter().flatten().enumerate() {
                let ran = prober.ask(&["kernel", &at.to_string(), &index.to_string()]);
                let ran = ran.map(|()| "ran a kernel".to_owned());
                self.working += usize::from(self.vital(&format!("{at}:{index} {device}: "), &ran)?);
            }
        }
        Ok(true)
    }

    /// A [`finding`](Self::finding) that counts towards the verdict.
    fn vital(&mut self, subject: &str, outcome: &Outcome) -> Result<bool> {
        self.failing += usize::from(outcome.is_err());
        self.finding(subject, outcome)
    }

    /// Writes one, and gives whether it is good.
    fn finding(&mut self, subject: &str, outcome: &Outcome) -> Result<bool> {
        let (mut mark, text) = match outcome {
            Ok(text) => ("ok", text),
            Err(text) => ("FAILED", text),
        };
        for line in format!("{subject}{text}").lines() {
            writeln!(self.out, "  {:6}  {}", std::mem::take(&mut mark), Printable(line))?;
        }
        // The next step may take a while.
        self.out.flush()?;
        Ok(outcome.is_ok())
    }
}

/// What is so, or what is wrong.
type Outcome = std::result::Result<String, String>;
