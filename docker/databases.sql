-- Run once, when PostgreSQL's volume is first made. Airflow's own database already exists.
create database mlflow;
create database clv;
