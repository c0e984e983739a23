//! Connections on which an abnormal close is always an error.
//!
//! In a body with no length, `ureq` treats a TCP reset, or a TLS close without `close_notify`, as
//! the end of the body. RFC 9112, sections 8 and 9.8, make such a response incomplete.

use std::io::{self, ErrorKind};

use ureq::Error;
use ureq::unversioned::transport::{Buffers, ConnectionDetails, Connector, NextTimeout, Transport};

/// Whether `error` means that the peer closed or reset the connection.
pub(super) fn is_disconnect(error: &Error) -> bool {
    use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
    let Error::Io(error) = error else { return false };
    matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
}

/// Wraps each connection in a [`StrictTransport`].
#[derive(Debug)]
pub(super) struct StrictConnector;

impl<T: Transport> Connector<T> for StrictConnector {
    type Out = StrictTransport<T>;

    fn connect(
        &self,
        _: &ConnectionDetails,
        transport: Option<T>,
    ) -> Result<Option<Self::Out>, Error> {
        Ok(transport.map(StrictTransport))
    }
}

/// Reports each abnormal close as `BrokenPipe`, the one kind that `ureq` propagates.
#[derive(Debug)]
pub(super) struct StrictTransport<T>(T);

impl<T: Transport> Transport for StrictTransport<T> {
    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, Error> {
        self.0.await_input(timeout).map_err(|error| match is_disconnect(&error) {
            true => io::Error::from(ErrorKind::BrokenPipe).into(),
            false => error,
        })
    }

    fn buffers(&mut self) -> &mut dyn Buffers {
        self.0.buffers()
    }

    fn transmit_output(&mut self, byte_count: usize, timeout: NextTimeout) -> Result<(), Error> {
        self.0.transmit_output(byte_count, timeout)
    }

    fn is_open(&mut self) -> bool {
        self.0.is_open()
    }

    fn is_tls(&self) -> bool {
        self.0.is_tls()
    }
}
