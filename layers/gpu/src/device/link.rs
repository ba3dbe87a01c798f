//! Calls to wgpu that are checked first, counted, and return their errors.

use std::{
    fmt::Display,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Release},
    },
    task::{Context, Poll, Waker},
};

use wgpu::{
    Backend, Buffer, BufferSize, BufferUsages, CommandEncoder, Device, ErrorFilter, Limits, Queue,
    WriteOnly,
};

use crate::error::GpuError;

/// What one flush asked of the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transfers {
    /// The bytes that it sent.
    pub bytes: u64,
    /// Its writes, copies, dispatches and submissions, and the objects that it created.
    pub calls: u32,
}

/// The limit that holds for a buffer which is bound whole.
pub(crate) fn buffer_limit(limits: &Limits) -> (&'static str, u64) {
    let (name, limit) = match limits.max_storage_buffer_binding_size <= limits.max_buffer_size {
        true => ("max_storage_buffer_binding_size", limits.max_storage_buffer_binding_size),
        false => ("max_buffer_size", limits.max_buffer_size),
    };
    // Shaders and records count in `u32`.
    (name, limit.min(u32::MAX.into()))
}

pub(crate) struct Link {
    pub(crate) device: Device,
    pub(crate) queue: Queue,
    pub(crate) limits: Limits,
    pub(crate) backend: Backend,
    /// Those that a buffer may have.
    pub(crate) usages: BufferUsages,
    pub(crate) traffic: Transfers,
    /// A write to it shows whether the device is lost. The one callback for that stays the user's.
    probe: Buffer,
    encoder: Option<CommandEncoder>,
    has_unsubmitted_work: bool,
}

impl Link {
    pub(crate) fn new(device: &Device, queue: &Queue) -> Result<Self, GpuError> {
        let try_buffer = |usage| {
            let label = Some("turnstile's probe");
            let buffer =
                wgpu::BufferDescriptor { label, size: 4, usage, mapped_at_creation: false };
            catching(device, || device.create_buffer(&buffer))
        };
        let (probe, _) = try_buffer(BufferUsages::COPY_DST);
        // Only an adapter tells its downlevel flags. Without `INDIRECT_EXECUTION`, wgpu refuses this usage.
        let usages = match try_buffer(BufferUsages::INDIRECT).1 {
            Some(wgpu::Error::Validation { .. }) => BufferUsages::all() - BufferUsages::INDIRECT,
            _ => BufferUsages::all(),
        };
        let link = Self {
            device: device.clone(),
            queue: queue.clone(),
            limits: device.limits(),
            backend: device.adapter_info().backend,
            usages,
            traffic: Transfers::default(),
            probe,
            encoder: None,
            has_unsubmitted_work: false,
        };
        link.check_compute(&"the mirror", 2)?;
        // Any use of another's queue would raise its error on that other device.
        if device.queue() != *queue {
            return Err(GpuError::refused("the queue", "it is another device's. Pass this one's"));
        }
        link.check_alive().map(|()| link)
    }

    pub(crate) fn is_lost(&self) -> bool {
        let write = || {
            let view = self.queue.write_buffer_with(&self.probe, 0, BufferSize::new(4)?);
            view.map(|mut view| view.copy_from_slice(&[0; 4]))
        };
        catching(&self.device, write).0.is_none()
    }

    pub(crate) fn check_alive(&self) -> Result<(), GpuError> {
        if self.is_lost() { Err(GpuError::DeviceLost) } else { Ok(()) }
    }

    /// Makes one counted call, about `size` bytes of `subject`.
    pub(crate) fn call<R>(
        &mut self,
        subject: &dyn Display,
        size: u64,
        call: impl FnOnce(&Device, &Queue) -> R,
    ) -> Result<R, GpuError> {
        self.traffic.calls = self.traffic.calls.saturating_add(1);
        match catching(&self.device, || call(&self.device, &self.queue)) {
            (result, None) => Ok(result),
            (_, Some(wgpu::Error::OutOfMemory { .. })) => {
                let (subject, (_, limit)) = (subject.to_string(), buffer_limit(&self.limits));
                Err(GpuError::OutOfMemory { subject, size, limit })
            }
            (_, Some(error)) => {
                self.check_alive()?;
                Err(GpuError::Backend { subject: subject.to_string(), message: error.to_string() })
            }
        }
    }

    pub(crate) fn create_buffer(
        &mut self,
        subject: &dyn Display,
        size: u64,
        usage: BufferUsages,
    ) -> Result<Buffer, GpuError> {
        GpuError::check_limit(subject, size, ("max_buffer_size", self.limits.max_buffer_size))?;
        let label = subject.to_string();
        let descriptor =
            wgpu::BufferDescriptor { label: Some(&label), size, usage, mapped_at_creation: false };
        let buffer = self.call(subject, size, |device, _| device.create_buffer(&descriptor))?;
        // A lost device gives a dud, and says nothing.
        self.check_alive().map(|()| buffer)
    }

    /// Has `fill` write straight into wgpu's staging memory. The write lands before every command that is
    /// not submitted yet.
    pub(crate) fn write(
        &mut self,
        subject: &dyn Display,
        buffer: &Buffer,
        offset: u64,
        size: u64,
        fill: impl FnOnce(WriteOnly<'_, [u8]>),
    ) -> Result<(), GpuError> {
        let Some(length) = BufferSize::new(size) else { return Ok(()) };
        let written = self.call(subject, size, |_, queue| {
            queue.write_buffer_with(buffer, offset, length).map(|mut view| fill(view.slice(..)))
        })?;
        written.ok_or(GpuError::DeviceLost)?;
        self.note_sent(size);
        Ok(())
    }

    pub(crate) fn note_sent(&mut self, bytes: u64) {
        self.traffic.bytes += bytes;
        self.has_unsubmitted_work = true;
    }

    /// The encoder for one more command of the next submission.
    pub(crate) fn record(&mut self) -> &mut CommandEncoder {
        self.traffic.calls = self.traffic.calls.saturating_add(1);
        self.has_unsubmitted_work = true;
        self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }

    /// Has the next `submit` happen even with no work, since that is when wgpu calls back.
    pub(crate) fn ask_for_callbacks(&mut self) {
        self.has_unsubmitted_work = true;
    }

    pub(crate) fn submit(&mut self) -> Result<(), GpuError> {
        if !std::mem::take(&mut self.has_unsubmitted_work) {
            return Ok(());
        }
        let encoder = self.encoder.take();
        let submit = |_: &Device, queue: &Queue| queue.submit(encoder.map(CommandEncoder::finish));
        self.call(&"a submission", 0, submit).map(drop)
    }

    /// A flag that is set once the GPU has finished all that was submitted so far.
    pub(crate) fn fence(&mut self) -> Arc<AtomicBool> {
        let fence = Arc::new(AtomicBool::new(false));
        let signal = fence.clone();
        self.traffic.calls = self.traffic.calls.saturating_add(1);
        self.queue.on_submitted_work_done(move || signal.store(true, Release));
        fence
    }
}

/// Keeps the errors of `call` from the device's handler, which panics by default.
fn catching<R>(device: &Device, call: impl FnOnce() -> R) -> (R, Option<wgpu::Error>) {
    let internal = device.push_error_scope(ErrorFilter::Internal);
    let validation = device.push_error_scope(ErrorFilter::Validation);
    let memory = device.push_error_scope(ErrorFilter::OutOfMemory);
    let result = call();
    let errors = [memory, validation, internal].map(|scope| {
        // Outside a browser, the answer is there at once.
        match pin!(scope.pop()).poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(error) => error,
            Poll::Pending => None,
        }
    });
    (result, errors.into_iter().flatten().next())
}
