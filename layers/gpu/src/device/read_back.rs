//! The way back from the GPU.

use std::fmt::Display;

use wgpu::{Buffer, BufferUsages, CommandEncoder};

use super::Link;
use crate::error::GpuError;

impl Link {
    /// Waits for the `size` bytes that `copy` puts into the buffer which it is given.
    pub(crate) fn read_back(
        &mut self,
        subject: &dyn Display,
        size: u64,
        copy: impl FnOnce(&mut CommandEncoder, &Buffer),
    ) -> Result<Vec<u8>, GpuError> {
        let usage = BufferUsages::MAP_READ | BufferUsages::COPY_DST;
        let landing = self.create_buffer(&format_args!("a copy of {subject}"), size, usage)?;
        copy(self.record(), &landing);
        self.submit()?;
        let bytes = self.call(subject, size, |device, _| {
            landing.map_async(wgpu::MapMode::Read, .., drop);
            device.poll(wgpu::PollType::wait_indefinitely()).map_err(|error| error.to_string())?;
            let view = landing.get_mapped_range(..).map_err(|error| error.to_string())?;
            Ok(view.to_vec())
        })?;
        self.check_alive()?;
        bytes.map_err(|message| GpuError::Backend { subject: subject.to_string(), message })
    }
}
