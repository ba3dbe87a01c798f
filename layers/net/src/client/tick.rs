//! A whole tick of a client in one call.

use std::io;

use turnstile_ecs::prelude::*;

use super::Client;
use crate::{error::TickError, reason::Reason, step::Step};

/// Carries a [`Client`]'s packets. It must deliver no damaged packet. It may lose, repeat and reorder them.
pub trait ClientTransport {
    /// Hands over the packets that have arrived.
    ///
    /// # Errors
    /// If the connection is over.
    fn receive(&mut self, deliver: &mut dyn FnMut(&[u8])) -> io::Result<()>;

    /// Whether packets get through yet. Until then, the client's ticks wait.
    fn is_connected(&self) -> bool {
        true
    }

    /// Sends one packet.
    fn send(&mut self, packet: &[u8]);
}

impl Client {
    /// Does one tick of a player: takes in what the server has sent, [predicts](Self::predict_with) with
    /// `input` and `step`, and sends.
    ///
    /// [`status`](Self::status) says when the server has ended the connection, and why.
    ///
    /// # Errors
    /// If the transport or the step fails, something cannot be sent, or snapshots do not cover the world. The
    /// tick is still finished.
    ///
    /// # Panics
    /// If `I` is not declared as the [`input`](crate::input).
    #[track_caller]
    pub fn play<I: Portable + 'static>(
        &mut self,
        world: &mut World,
        transport: &mut (impl ClientTransport + ?Sized),
        input: impl FnMut(&World) -> I,
        mut step: impl Step,
    ) -> Result<(), TickError> {
        step.schedule().into_iter().for_each(|it| it.setup(world));
        self.mirror.schema.meet_input::<I>(world);
        self.run_tick(world, transport, |client, world| client.predict_with(world, input, step))
    }

    /// Does one tick of a client that predicts nothing: takes in what the server has sent, runs `step` once,
    /// and sends.
    ///
    /// # Errors
    /// If the transport or the step fails, or something cannot be sent. The tick is still finished.
    pub fn watch(
        &mut self,
        world: &mut World,
        transport: &mut (impl ClientTransport + ?Sized),
        mut step: impl Step,
    ) -> Result<(), TickError> {
        step.schedule().into_iter().for_each(|it| it.setup(world));
        self.run_tick(world, transport, |_, world| step.run(world).map_err(TickError::Step))
    }

    fn run_tick(
        &mut self,
        world: &mut World,
        transport: &mut (impl ClientTransport + ?Sized),
        game: impl FnOnce(&mut Self, &mut World) -> Result<(), TickError>,
    ) -> Result<(), TickError> {
        let received = transport.receive(&mut |packet| self.receive(packet));
        if received.is_ok() && !transport.is_connected() {
            return Ok(());
        }
        self.update(world);
        // After the server's farewell, its hanging up is no failure.
        if let Err(error) = received
            && !self.has_ended()
        {
            self.end(match error.kind() {
                io::ErrorKind::TimedOut => Reason::TimedOut,
                _ => Reason::Closed(error.to_string()),
            });
            return Err(TickError::Transport(error));
        }
        let played = game(self, world);
        world.maintain();
        self.send(world, |packet| transport.send(packet));
        played.and_then(|()| self.take_unsent().map_or(Ok(()), |it| Err(TickError::NotSent(it))))
    }
}
