using System;
using UnityEngine.Networking;

namespace Meshwright.Components
{
    /// <summary>Streams the response of a web request into a stage's download.</summary>
    internal sealed class WebDownload : IDisposable
    {
        private readonly Download _download;
        private readonly UnityWebRequest _request;

        public WebDownload(StageEvent fetchEvent, Action<UnityWebRequest> configureRequest)
        {
            _download = fetchEvent.Download;
            _request =
                new UnityWebRequest(fetchEvent.Text, UnityWebRequest.kHttpVerbGET, new StreamingHandler(_download), null);
            try
            {
                configureRequest?.Invoke(_request);
                if (fetchEvent.Kind == EventKind.FetchSideFile)
                {
                    _request.redirectLimit = 0;
                }
                _request.SendWebRequest();
            }
            catch
            {
                _request.Dispose();
                throw;
            }
        }

        /// <summary>Disposes of this object and returns true if the request has completed or is no longer needed.</summary>
        public bool DisposeIfFinished()
        {
            if (_request.isDone)
            {
                bool hasSucceeded = _request.result == UnityWebRequest.Result.Success;
                _download.End(_request.responseCode, _request.url, hasSucceeded ? null : _request.error);
            }
            else if (_download.IsWanted)
            {
                return false;
            }
            Dispose();
            return true;
        }

        public void Dispose()
        {
            _request.Abort();
            _request.Dispose();
            _download.Dispose();
        }

        private sealed class StreamingHandler : DownloadHandlerScript
        {
            private readonly Download _download;
            private long _contentLength;

            public StreamingHandler(Download download) : base(new byte[1 << 18]) => _download = download;

            protected override void ReceiveContentLengthHeader(ulong contentLength) => _contentLength = (long)contentLength;

            protected override bool ReceiveData(byte[] data, int dataLength) =>
                _download.Push(data.AsSpan(0, dataLength), _contentLength);
        }
    }
}
