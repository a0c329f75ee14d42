//! Opens a device and collects its faults.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use twinlens_core::{Error, ErrorCode, Result};
use wgpu::{ErrorFilter, ErrorScopeGuard};

pub struct Device {
    /// Open from one check to the next, innermost first. A browser may report an uncaptured error
    /// after the readback that it spoiled, whereas a scope can be waited for.
    scopes: Vec<ErrorScopeGuard>,
    /// The first fault. Nothing that the device computes after it is trusted.
    fault: Arc<OnceLock<String>>,
    pub raw: wgpu::Device,
    pub queue: wgpu::Queue,
    pub name: String,
    pub has_packed_dots: bool,
}

fn unavailable(cause: impl Display, remedy: &str) -> Error {
    ErrorCode::GpuUnavailable.error(format!("{cause}; {remedy}"))
}

impl Device {
    pub async fn open(accept_software: bool) -> Result<Self> {
        const UPDATE_DRIVER: &str = "install or update the graphics driver, or use the device \"cpu\"";
        // Outside a window or a worker, making an instance would panic.
        if cfg!(target_arch = "wasm32") && !wgpu::util::is_browser_webgpu_supported().await {
            return Err(unavailable(
                "this browser offers no WebGPU adapter",
                "turn WebGPU on and serve the page over HTTPS, or use the device \"cpu\"",
            ));
        }
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle());
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::HighPerformance,
            ..Default::default()
        };
        let adapter = instance.request_adapter(&options).await;
        let adapter = adapter.map_err(|_| unavailable("no GPU adapter was found", UPDATE_DRIVER))?;
        let info = adapter.get_info();
        // A browser's fallback adapter has this type too.
        if info.device_type == wgpu::DeviceType::Cpu && !accept_software {
            return Err(unavailable(
                "the only GPU adapter is emulated in software",
                "use the device \"cpu\", which is faster, or \"gpu\" to accept it",
            ));
        }
        let descriptor =
            wgpu::DeviceDescriptor { memory_hints: wgpu::MemoryHints::MemoryUsage, ..Default::default() };
        let (raw, queue) = adapter.request_device(&descriptor).await.map_err(|error| {
            unavailable(format_args!("the GPU could not be opened ({error})"), UPDATE_DRIVER)
        })?;

        let fault = Arc::new(OnceLock::new());
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        raw.on_uncaptured_error(Arc::new(move |error: wgpu::Error| _ = on_error.set(error.to_string())));
        raw.set_device_lost_callback(move |_, message| {
            _ = on_loss.set(format!("the device was lost. {message}"));
        });
        let has_packed_dots = instance
            .wgsl_language_features()
            .contains(wgpu::WgslLanguageFeatures::Packed4x8IntegerDotProduct);
        Ok(Self { scopes: open_scopes(&raw), fault, raw, queue, name: info.name, has_packed_dots })
    }

    /// Records a fault, and returns the error for the first one.
    pub fn fail(&self, cause: impl Display) -> Error {
        let first = self.fault.get_or_init(|| cause.to_string());
        unavailable(format_args!("the GPU failed ({})", first.trim()), "use the device \"cpu\"")
    }

    pub fn has_failed(&self) -> bool {
        self.fault.get().is_some()
    }

    /// Fails if any call so far has.
    pub async fn check(&mut self) -> Result<()> {
        let outcomes: Vec<_> = self.scopes.drain(..).map(ErrorScopeGuard::pop).collect();
        self.scopes = open_scopes(&self.raw);
        for outcome in outcomes {
            if let Some(error) = outcome.await {
                self.fail(error);
            }
        }
        self.fault.get().map_or(Ok(()), |first| Err(self.fail(first)))
    }

    /// Blocks until submitted work is done and its callbacks have run. A browser cannot block, and
    /// runs the callbacks by itself.
    pub fn wait(&self) {
        #[cfg(not(target_arch = "wasm32"))]
        {
            use std::panic::{AssertUnwindSafe, catch_unwind};
            // Long enough for a full batch on a software adapter.
            let timeout = Some(std::time::Duration::from_secs(600));
            let poll = || self.raw.poll(wgpu::PollType::Wait { submission_index: None, timeout });
            // wgpu panics if the driver loses the device during the wait.
            match catch_unwind(AssertUnwindSafe(poll)) {
                Ok(Ok(_)) => {}
                Ok(Err(error)) => _ = self.fail(error),
                Err(_) => _ = self.fail("the device was lost"),
            }
        }
    }
}

/// Lack of memory is innermost and so reported first: validation errors follow from it.
fn open_scopes(device: &wgpu::Device) -> Vec<ErrorScopeGuard> {
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    filters.map(|filter| device.push_error_scope(filter)).into_iter().rev().collect()
}

impl Drop for Device {
    /// A browser would otherwise hold the weights until it collects garbage.
    fn drop(&mut self) {
        self.scopes.clear();
        self.raw.destroy();
    }
}
