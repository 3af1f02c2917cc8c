FROM python:3.11-slim

ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY . /source
# PyPI's torch would bring several GB of GPU libraries.
RUN pip install --no-cache-dir --constraint /source/constraints.txt --index-url "$TORCH_INDEX" torch \
    && pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home --uid 10001 footwork

USER footwork
WORKDIR /home/footwork
EXPOSE 8000
CMD ["footwork", "serve", "--host", "0.0.0.0"]
